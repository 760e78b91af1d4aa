// Searches, and other questions about the world. Engines reserve different slots, so
// entities are shown by name.

// In the open, near where the sample level's player starts.
const vector START = '3 -123 34';

.float pitch_speed;
.entity link;

entity(string name, string class, float strength, float bits) make = {
    entity made = spawn();
    made.netname = name;
    made.classname = class;
    made.health = strength;
    made.spawnflags = bits;
    return made;
};

void(string label, entity first, .entity next) list_chain = {
    print(label, ":");
    for (; first; first = first.next)
        print(" ", first.netname);
    print("\n");
};

float(float a, float b) add = {
    print(sprintf("called with %g and %g\n", a, b));
    return a + b;
};

void() test_searches = {
    entity e, a = make("a", "ogre", 10, 1), b = make("b", "dog", 20, 3);
    entity c = make("c", "ogre", 10, 6), d = make("d", "ogre", 10, 1), last = make("last", "", 5, 8);
    remove(d);
    for (e = findfloat(world, health, 10); e; e = findfloat(e, health, 10))
        print("findfloat ", e.netname, "\n");
    for (e = findflags(world, spawnflags, 10); e; e = findflags(e, spawnflags, 10))
        print("findflags ", e.netname, "\n");
    list_chain("findchain", findchain(classname, strcat("og", "re")), chain);
    list_chain("nothing", findchain(classname, "fish"), chain);
    list_chain("findchainfloat", findchainfloat(health, 10), chain);
    list_chain("findchainflags", findchainflags(spawnflags, 1), chain);
    list_chain("another field", findchainflags(spawnflags, 14, link), link);
    print(sprintf("numbers %g %g %s\n", num_for_edict(world), num_for_edict(c) - num_for_edict(a), etos(world)));
    print(sprintf("edict_num %g %g %g\n", edict_num(num_for_edict(b)) == b, !edict_num(num_for_edict(d)), !edict_num(-1)));
    print(sprintf("wasfreed %g %g\n", wasfreed(a), wasfreed(d)));
    b.origin = '1 2 3';
    copyentity(b, last);
    print(sprintf("copy %s %g %v\n", last.netname, last.health, last.origin));
    a.angles = '20 5 0';
    a.idealpitch = 330;
    a.pitch_speed = 15;
    float i;
    for (i = 0; i < 5; i++) {
        changepitch(a);
        print(sprintf("changepitch %.4v\n", a.angles));
    }
};

void() test_server = {
    print(sprintf("checkextension %g %g %g\n", cvar("pr_checkextension"), checkextension("frik_file"), checkextension("NO_SUCH")));
    print(sprintf("registercvar %g", registercvar("made_up", "2.50")));
    print(sprintf(" %g %g <%s>\n", registercvar("made_up", "3"), cvar("made_up"), cvar_string("made_up")));
    cvar_set("made_up", "words");
    print(cvar_string("made_up"), "\n");
    print(sprintf("isfunction %g %g\n", isfunction("add"), isfunction("subtract")));
    callfunction(2, 3, "add");
};

void(vector from, vector step) look = {
    tracebox(from, '-16 -16 -24', '16 16 32', from + step, 1, world);
    print(sprintf("tracebox %.0f %v\n", trace_fraction * vlen(step), trace_plane_normal + '2 2 2'));
    traceline(from, from + step, 1, world);
    float surface = getsurfacenearpoint(world, trace_endpos);
    print(sprintf("surface %g: %g points, corner %v\n", surface, getsurfacenumpoints(world, surface),
        getsurfacepoint(world, surface, 1)));
};

void() test = {
    test_searches();
    test_server();
    look(START, '0 0 -1000');
    look(START, '0 0 1000');
    look(START, '0 1000 0');
    look(START, '-1000 0 0');
    print(sprintf("no surface %g\n", getsurfacenumpoints(world, 100000)));
};
