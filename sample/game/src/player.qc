// The player. The engine does the walking and swimming, and calls the functions with
// capitalised names, each with the player as `self`.

// Only the parms outlive a level. This game keeps health in the first.

void() SetNewParms =
{
    parm1 = PLAYER_HEALTH;
};

void() SetChangeParms =
{
    if (self.health > 0)
        parm1 = self.health;
    else
        SetNewParms();
};

void() player_die =
{
    bprint(self.netname, " dies.\n");
    self.deadflag = TRUE;
    self.movetype = MOVETYPE_TOSS;
    self.velocity = '0 0 0';
    self.respawn_time = time + RESPAWN_DELAY;
};

void() info_player_start = {};

void() PutClientInServer =
{
    local entity start;

    self.classname = "player";
    self.flags = FLAG_CLIENT;
    self.solid = SOLID_SLIDEBOX;
    self.movetype = MOVETYPE_WALK;
    setmodel(self, "progs/player.mdl");
    setsize(self, BODY_MINS, BODY_MAXS);
    self.view_ofs = EYE_OFFSET;

    self.health = parm1;
    self.max_health = PLAYER_HEALTH_LIMIT;
    self.takedamage = DAMAGE_AIM;
    self.deadflag = FALSE;
    self.die = player_die;

    // Players line up side by side, so that none starts inside another.
    start = find(world, classname, "info_player_start");
    makevectors(start.angles);
    setorigin(self, start.origin + v_right * (48 * (self.colormap - 1)));
    self.angles = start.angles;
    self.fixangle = TRUE;

    bprint(self.netname, " enters the hall with ", ftos(self.health), " health.\n");
};

// A new life starts in the hall. The key is kept, or the level could not be finished.
void() player_respawn =
{
    SetNewParms();
    PutClientInServer();
};

void() player_jump =
{
    if (self.waterlevel >= WATER_WAIST)
        self.velocity_z = SWIM_SPEED;
    else if ((self.flags & FLAG_ON_GROUND) && !self.jump_held)
    {
        self.flags = self.flags - FLAG_ON_GROUND;
        self.velocity_z = self.velocity_z + JUMP_SPEED;
        play_sound(CHANNEL_BODY, "sample/jump.wav");
    }
};

void() player_check_water =
{
    if (!self.swimming && self.waterlevel >= WATER_WAIST)
    {
        self.swimming = TRUE;
        bprint(self.netname, " dives into the pool.\n");
        play_sound(CHANNEL_BODY, "sample/splash.wav");
    }
    else if (self.swimming && !self.waterlevel && (self.flags & FLAG_ON_GROUND))
    {
        self.swimming = FALSE;
        bprint(self.netname, " climbs out of the pool.\n");
    }
};

// Runs each tick before the player moves.
void() PlayerPreThink =
{
    if (self.deadflag)
    {
        if (time >= self.respawn_time)
            player_respawn();
        return;
    }

    if (self.button2)
        player_jump();
    self.jump_held = self.button2;
};

// Runs each tick after the player has moved.
void() PlayerPostThink =
{
    if (self.deadflag)
        return;

    player_check_water();
    if (self.button0 && time >= self.attack_time)
        shoot();
};

void() ClientConnect =
{
    if (serverflags)
        bprint("Levels completed: ", ftos(serverflags), ".\n");
    centerprint(self, "Press the button to open the gate.");
};

void() ClientDisconnect =
{
    bprint(self.netname, " leaves.\n");
    self.health = 0; // Makes the guard lose interest.
    self.takedamage = DAMAGE_NO;
    self.solid = SOLID_NOT;
};

// The console's `kill` command.
void() ClientKill =
{
    hurt(self, self.health);
};
