// The level as a whole.

// The first spawn function to run. Sounds and models must be named before they are used.
void() worldspawn =
{
    precache_model("progs/player.mdl");

    precache_sound("sample/alert.wav");
    precache_sound("sample/chime.wav");
    precache_sound("sample/click.wav");
    precache_sound("sample/death.wav");
    precache_sound("sample/jump.wav");
    precache_sound("sample/pain.wav");
    precache_sound("sample/pickup.wav");
    precache_sound("sample/shot.wav");
    precache_sound("sample/slide.wav");
    precache_sound("sample/splash.wav");
    precache_sound("sample/swing.wav");
    precache_sound("sample/teleport.wav");
    precache_sound("sample/thud.wav");

    lightstyle(0, "m"); // Steady, at normal brightness.
};

// The map compiler has already baked each lamp into the walls.
void() light =
{
    remove(self);
};

// Runs at the start of each tick.
void() StartFrame = {};

// Part of the engine interface, but never called.
void() main = {};
