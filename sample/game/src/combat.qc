// Damage, for players and monsters alike.

void(entity victim, float amount) hurt =
{
    local entity attacker;

    if (!victim.takedamage || (victim.flags & FLAG_GOD_MODE))
        return;

    attacker = self;
    self = victim;
    self.health = self.health - amount;
    if (self.health > 0)
    {
        play_sound(CHANNEL_VOICE, "sample/pain.wav");
        bprint(self.netname, " is hit and has ", ftos(self.health), " health left.\n");
    }
    else
    {
        self.takedamage = DAMAGE_NO;
        self.solid = SOLID_NOT;
        play_sound(CHANNEL_VOICE, "sample/death.wav");
        self.die();
    }
    self = attacker;
};

// Fires along the view of `self`. The shot lands at once.
void() shoot =
{
    local vector eye;

    self.attack_time = time + SHOT_INTERVAL;
    self.effects = self.effects | EFFECT_MUZZLE_FLASH;
    play_sound(CHANNEL_WEAPON, "sample/shot.wav");

    makevectors(self.v_angle);
    eye = self.origin + self.view_ofs;
    traceline(eye, eye + v_forward * SHOT_RANGE, FALSE, self);
    if (trace_ent.takedamage)
        hurt(trace_ent, SHOT_DAMAGE);
    else
        bprint("The shot misses.\n");
};
