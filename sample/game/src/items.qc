// Things to pick up. They have a box to touch but no model.

void(void() on_touch) item_setup =
{
    self.solid = SOLID_TRIGGER;
    self.flags = FLAG_ITEM;
    self.touch = on_touch;
    setsize(self, '-16 -16 0', '16 16 32');
};

void() item_take =
{
    sound(other, CHANNEL_ITEM, "sample/pickup.wav", 1, 1);
    use_targets();
    remove(self);
};

// A tonic adds health, even beyond what a player starts with.

void() health_touch =
{
    if (!is_living_player(other) || other.health >= other.max_health)
        return;

    other.health = other.health + TONIC_HEALTH;
    if (other.health > other.max_health)
        other.health = other.max_health;
    bprint(other.netname, " drinks a tonic and has ", ftos(other.health), " health.\n");
    item_take();
};

void() item_health =
{
    item_setup(health_touch);
};

// The key works the teleporter.

void() key_touch =
{
    if (!is_living_player(other))
        return;

    other.items = other.items | ITEM_KEY;
    bprint(other.netname, " takes the key.\n");
    item_take();
};

void() item_key =
{
    item_setup(key_touch);
};
