// Numbers whose meaning the engine fixes.

float FALSE = 0;
float TRUE = 1;

float MOVETYPE_WALK = 3;
float MOVETYPE_STEP = 4;
float MOVETYPE_TOSS = 6;
float MOVETYPE_PUSH = 7;

float SOLID_NOT = 0;
float SOLID_TRIGGER = 1;
float SOLID_SLIDEBOX = 3;
float SOLID_BSP = 4;

float FLAG_CLIENT = 8;
float FLAG_MONSTER = 32;
float FLAG_GOD_MODE = 64;
float FLAG_ITEM = 256;
float FLAG_ON_GROUND = 512;

float DAMAGE_NO = 0;
float DAMAGE_AIM = 2;

float WATER_WAIST = 2; // At this waterlevel, walking turns into swimming.
float EFFECT_MUZZLE_FLASH = 2;
float ITEM_KEY = 131072;

float CHANNEL_WEAPON = 1;
float CHANNEL_VOICE = 2;
float CHANNEL_ITEM = 3;
float CHANNEL_BODY = 4;

// Numbers that the game chooses. Distances are in map units and times in seconds.

vector BODY_MINS = '-16 -16 -24';
vector BODY_MAXS = '16 16 32';
vector EYE_OFFSET = '0 0 22';

float PLAYER_HEALTH = 100;
float PLAYER_HEALTH_LIMIT = 150;
float JUMP_SPEED = 270;
float SWIM_SPEED = 100;
float RESPAWN_DELAY = 2;

float SHOT_DAMAGE = 20;
float SHOT_RANGE = 2048;
float SHOT_INTERVAL = 0.5;

float GUARD_HEALTH = 60;
float GUARD_REACH = 72;
float GUARD_PATROL_STEPS = 24;

float MOVER_SPEED = 100;
float LIFT_START_DELAY = 0.5;
float LIFT_RETURN_DELAY = 3;
float TONIC_HEALTH = 25;
