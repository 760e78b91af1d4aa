entity self other world
float time frametime force_retouch
string mapname
float deathmatch coop teamplay serverflags total_secrets total_monsters found_secrets killed_monsters
float parm1 parm2 parm3 parm4 parm5 parm6 parm7 parm8
float parm9 parm10 parm11 parm12 parm13 parm14 parm15 parm16
vector v_forward v_up v_right
float trace_allsolid trace_startsolid trace_fraction
vector trace_endpos trace_plane_normal
float trace_plane_dist; entity trace_ent; float trace_inopen trace_inwater; entity msg_entity
func main StartFrame PlayerPreThink PlayerPostThink ClientKill ClientConnect PutClientInServer
func ClientDisconnect SetNewParms SetChangeParms

.float modelindex; .vector absmin absmax; .float ltime movetype solid
.vector origin oldorigin velocity angles avelocity punchangle
.string classname model; .float frame skin effects; .vector mins maxs size
.func touch use think blocked; .float nextthink; .entity groundentity
.float health frags weapon; .string weaponmodel
.float weaponframe currentammo ammo_shells ammo_nails ammo_rockets ammo_cells items takedamage
.entity chain; .float deadflag; .vector view_ofs; .float button0 button1 button2 impulse fixangle
.vector v_angle; .float idealpitch; .string netname; .entity enemy
.float flags colormap team max_health teleport_time armortype armorvalue
.float waterlevel watertype ideal_yaw yaw_speed; .entity aiment goalentity
.float spawnflags; .string target targetname; .float dmg_take dmg_save; .entity dmg_inflictor owner
.vector movedir; .string message; .float sounds; .string noise noise1 noise2 noise3
.float gravity

builtin makevectors=1 setorigin=2 setmodel=3 setsize=4 break=6 random=7 sound=8 normalize=9
builtin error=10 objerror=11 vlen=12 vectoyaw=13 spawn=14 remove=15 traceline=16 checkclient=17
builtin find=18 precache_sound=19 precache_model=20 stuffcmd=21 findradius=22 bprint=23 sprint=24
builtin dprint=25 ftos=26 vtos=27 coredump=28 traceon=29 traceoff=30 eprint=31 walkmove=32
builtin droptofloor=34 lightstyle=35 rint=36 floor=37 ceil=38 checkbottom=40 pointcontents=41
builtin fabs=43 aim=44 cvar=45 localcmd=46 nextent=47 particle=48 ChangeYaw=49 vectoangles=51
builtin WriteByte=52 WriteChar=53 WriteShort=54 WriteLong=55 WriteCoord=56 WriteAngle=57
builtin WriteString=58 WriteEntity=59 movetogoal=67 precache_file=68 makestatic=69 changelevel=70
builtin cvar_set=72 centerprint=73 ambientsound=74 precache_model2=75 precache_sound2=76
builtin precache_file2=77 setspawnparms=78 ex_finaleFinished=79 ex_localsound=80 ex_draw_point=81
builtin ex_draw_line=82 ex_draw_arrow=83 ex_draw_ray=84 ex_draw_circle=85 ex_draw_bounds=86
builtin ex_draw_worldtext=87 ex_draw_sphere=88 ex_draw_cylinder=89 ex_CheckPlayerEXFlags=90
builtin ex_walkpathtogoal=91 ex_bot_movetopoint=92
builtin ex_bprint=0 ex_sprint=0 ex_centerprint=0 changeyaw=0 ex_bot_followentity=0

function StartFrame
function PlayerPreThink
function PlayerPostThink
function ClientConnect
function SetNewParms; STORE_F 7 parm1
function SetChangeParms; LOAD_F self .frags parm1
function PutClientInServer
    set self .movetype 3; set self .solid 3; set self .health 100; set self .view_ofs 0,0,22
    set self .frags parm1
    call setsize self -16,-16,-24 16,16,32
    call setorigin self 0,-800,24.03125
function worldspawn; call precache_sound 'ping.wav'; call precache_model 'absent.mdl'
function thing

string own_name other_name
function note
    LOAD_S self .netname own_name; LOAD_S other .netname other_name
    call dprint own_name '/' other_name ' '
