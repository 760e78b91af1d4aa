// Invisible volumes that act on a player who enters: secrets, teleporters and the exit.

void(void() on_touch) trigger_setup =
{
    self.solid = SOLID_TRIGGER;
    self.touch = on_touch;
    setmodel(self, self.model); // Takes its size from the brush...
    self.model = ""; // ...but is not drawn.
    self.modelindex = 0;
};

// A secret counts once.

void() secret_touch =
{
    if (!is_living_player(other))
        return;

    found_secrets = found_secrets + 1;
    bprint(other.netname, " finds a secret.\n");
    centerprint(other, self.message);
    play_sound(CHANNEL_ITEM, "sample/chime.wav");
    remove(self);
};

void() trigger_secret =
{
    trigger_setup(secret_touch);
    total_secrets = total_secrets + 1;
};

// A teleporter sends a player who holds the key to its target.

void() teleporter_refuse =
{
    if (time < self.message_time)
        return;

    self.message_time = time + 2;
    bprint("The teleporter stays dark.\n");
    centerprint(other, "Bring the key from the gallery.");
};

void() teleporter_touch =
{
    local entity pad;

    if (!is_living_player(other))
        return;
    if (!(other.items & ITEM_KEY))
    {
        teleporter_refuse();
        return;
    }

    pad = find(world, targetname, self.target);
    if (!pad)
        objerror("This teleporter leads nowhere.");

    bprint(other.netname, " steps through the teleporter.\n");
    play_sound(CHANNEL_BODY, "sample/teleport.wav");
    setorigin(other, pad.origin);
    other.velocity = '0 0 0';
    other.angles = pad.angles;
    other.fixangle = TRUE; // Turns the player's view as well.
    other.flags = other.flags - (other.flags & FLAG_ON_GROUND);
};

void() trigger_teleport =
{
    trigger_setup(teleporter_touch);
};

// Only marks a place. The engine drops any entity that has no spawn function.
void() info_teleport_destination = {};

// The exit starts `map`. The engine keeps serverflags between levels, so it can count laps.

void() exit_touch =
{
    if (!is_living_player(other))
        return;

    serverflags = serverflags + 1;
    bprint(other.netname, " reaches the exit.\n");
    changelevel(self.map);
    remove(self);
};

void() trigger_changelevel =
{
    trigger_setup(exit_touch);
};
