// How one entity sets off another, and other small things that every file needs.

// Calls `use` on each entity whose targetname matches the target of `self`.
void() use_targets =
{
    local entity source, listener;

    if (!self.target)
        return;

    source = self;
    listener = find(world, targetname, source.target);
    while (listener)
    {
        self = listener;
        if (self.use)
            self.use();
        listener = find(listener, targetname, source.target);
    }
    self = source;
};

float(entity candidate) is_living_player =
{
    return (candidate.flags & FLAG_CLIENT) && candidate.health > 0;
};

// Plays a sound from `self`, at full volume and fading with distance.
void(float channel, string name) play_sound =
{
    sound(self, channel, name, 1, 1);
};
