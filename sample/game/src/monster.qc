// The guard paces until it sees a player, gives chase, and strikes when it is close.
//
// A function that starts with [frame, next] is one step of an animation: it shows that frame
// and makes `next` the think, a tenth of a second from now.

$frame pace chase wind_up strike recover stagger fallen

void() guard_pace;
void() guard_chase;

// True if no wall stands between the guard's eyes and those of `player`.
float(entity player) guard_can_see =
{
    traceline(self.origin + self.view_ofs, player.origin + player.view_ofs, TRUE, self);
    return trace_fraction == 1;
};

float() guard_can_reach =
{
    return vlen(self.enemy.origin - self.origin) < GUARD_REACH && guard_can_see(self.enemy);
};

void() guard_look =
{
    local entity player;

    player = checkclient(); // A player who might be in sight, or else the world.
    if (!is_living_player(player))
        return;
    if (!guard_can_see(player))
        return;

    bprint("The guard notices ", player.netname, ".\n");
    play_sound(CHANNEL_VOICE, "sample/alert.wav");
    self.enemy = player;
    self.goalentity = player;
    self.ideal_yaw = vectoyaw(player.origin - self.origin);
    self.think = guard_chase;
};

void() guard_pace = [$pace, guard_pace]
{
    local float moved;

    changeyaw();
    moved = walkmove(self.ideal_yaw, 4);
    self.steps = self.steps + 1;
    if (!moved || self.steps >= GUARD_PATROL_STEPS)
    {
        self.steps = 0;
        self.ideal_yaw = self.ideal_yaw + 180;
        if (self.ideal_yaw >= 360)
            self.ideal_yaw = self.ideal_yaw - 360;
    }
    guard_look();
};

void() guard_wind_up = [$wind_up, guard_strike]
{
    self.ideal_yaw = vectoyaw(self.enemy.origin - self.origin);
    changeyaw();
};

void() guard_strike = [$strike, guard_recover]
{
    local float damage;

    play_sound(CHANNEL_WEAPON, "sample/swing.wav");
    damage = 8 + floor(random() * 8);
    if (guard_can_reach())
        hurt(self.enemy, damage);
};

void() guard_recover = [$recover, guard_chase]
{
    self.nextthink = time + 0.8; // Holds this frame for longer than usual.
};

void() guard_chase = [$chase, guard_chase]
{
    if (!is_living_player(self.enemy))
    {
        self.enemy = world;
        self.goalentity = world;
        self.think = guard_pace;
    }
    else if (guard_can_reach())
        self.think = guard_wind_up;
    else
        movetogoal(16);
};

void() guard_die = [$stagger, guard_fall]
{
    killed_monsters = killed_monsters + 1;
    bprint("The guard falls.\n");
};

void() guard_fall =
{
    self.frame = $fallen;
    use_targets();
};

void() guard_start =
{
    droptofloor();
    guard_pace();
};

void() monster_guard =
{
    precache_model("progs/guard.mdl");
    setmodel(self, "progs/guard.mdl");
    self.solid = SOLID_SLIDEBOX;
    self.movetype = MOVETYPE_STEP;
    setsize(self, BODY_MINS, BODY_MAXS);

    self.netname = "The guard";
    self.flags = FLAG_MONSTER;
    self.health = GUARD_HEALTH;
    self.takedamage = DAMAGE_AIM;
    self.die = guard_die;
    self.view_ofs = EYE_OFFSET;
    self.ideal_yaw = self.angles_y;
    self.yaw_speed = 45;
    total_monsters = total_monsters + 1;

    // Waits for the rest of the level to spawn.
    self.think = guard_start;
    self.nextthink = time + 0.2;
};
