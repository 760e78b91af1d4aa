// Brushes that move: doors, buttons and lifts.
//
// The engine moves each one by its velocity and carries whatever stands on it. A mover keeps
// its own clock, `ltime`, which stops while it is blocked, so its thinks are set by that clock.

void() mover_setup =
{
    self.solid = SOLID_BSP;
    self.movetype = MOVETYPE_PUSH;
    setmodel(self, self.model);
    if (!self.speed)
        self.speed = MOVER_SPEED;
};

void() mover_stop =
{
    setorigin(self, self.destination); // Removes the rounding error of the trip.
    self.velocity = '0 0 0';
    if (self.arrive)
        self.arrive();
};

// Starts to slide by `offset`, and arranges a call to `on_arrival` at the far end.
void(vector offset, void() on_arrival) mover_start =
{
    local float duration;

    duration = vlen(offset) / self.speed;
    self.destination = self.origin + offset;
    self.arrive = on_arrival;
    self.velocity = offset * (1 / duration);
    self.think = mover_stop;
    self.nextthink = self.ltime + duration;
};

// A door slides `distance` along `movedir` when it is used, and stays open.

void() door_opened =
{
    play_sound(CHANNEL_BODY, "sample/thud.wav");
};

void() door_use =
{
    if (self.busy)
        return;

    self.busy = TRUE;
    bprint("The ", self.netname, " slides open.\n");
    play_sound(CHANNEL_BODY, "sample/slide.wav");
    mover_start(self.movedir * self.distance, door_opened);
};

void() func_door =
{
    mover_setup();
    self.use = door_use;
};

// A button slides in like a door when a player touches it, and then uses its targets.

void() button_touch =
{
    if (self.busy || !is_living_player(other))
        return;

    self.busy = TRUE;
    bprint("The button clicks.\n");
    play_sound(CHANNEL_BODY, "sample/click.wav");
    mover_start(self.movedir * self.distance, use_targets);
};

void() func_button =
{
    mover_setup();
    self.touch = button_touch;
};

// A lift waits at the bottom, rises by `height` when a player steps on, and comes back.

void() lift_at_bottom =
{
    self.busy = FALSE;
    play_sound(CHANNEL_BODY, "sample/thud.wav");
};

void() lift_descend =
{
    play_sound(CHANNEL_BODY, "sample/slide.wav");
    mover_start('0 0 -1' * self.height, lift_at_bottom);
};

void() lift_at_top =
{
    bprint("The lift reaches the top.\n");
    play_sound(CHANNEL_BODY, "sample/thud.wav");
    self.think = lift_descend;
    self.nextthink = self.ltime + LIFT_RETURN_DELAY;
};

void() lift_rise =
{
    bprint("The lift rises.\n");
    play_sound(CHANNEL_BODY, "sample/slide.wav");
    mover_start('0 0 1' * self.height, lift_at_top);
};

void() lift_touch =
{
    if (self.busy || !is_living_player(other))
        return;

    self.busy = TRUE;
    self.think = lift_rise;
    self.nextthink = self.ltime + LIFT_START_DELAY;
};

void() func_plat =
{
    mover_setup();
    self.touch = lift_touch;
    setorigin(self, self.origin - '0 0 1' * self.height); // The map draws it raised.
};
