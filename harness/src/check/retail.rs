//! The files that come with Quake, which a mod may use without having them.

use qcvm_world::Files;

/// The engine takes this file to mean that the registered game is installed.
const PROOF: &[u8] = b"gfx/pop.lmp";

/// The maps, models and sounds of the registered game: a folder, an extension, and the names.
#[rustfmt::skip]
const FILES: &[(&str, &str, &str)] = &[
    ("maps", "bsp", "b_batt0 b_batt1 b_bh10 b_bh100 b_bh25 b_exbox2 b_explob b_nail0 \
        b_nail1 b_rock0 b_rock1 b_shell0 b_shell1 dm1 dm2 dm3 dm4 dm5 dm6 \
        e1m1 e1m2 e1m3 e1m4 e1m5 e1m6 e1m7 e1m8 e2m1 e2m2 e2m3 e2m4 e2m5 \
        e2m6 e2m7 e3m1 e3m2 e3m3 e3m4 e3m5 e3m6 e3m7 e4m1 e4m2 e4m3 e4m4 \
        e4m5 e4m6 e4m7 e4m8 end start"),
    ("progs", "mdl", "armor b_g_key b_s_key backpack bolt bolt2 bolt3 boss demon dog end1 end2 \
        end3 end4 enforcer eyes fish flame flame2 g_light g_nail g_nail2 g_rock \
        g_rock2 g_shot gib1 gib2 gib3 grenade h_demon h_dog h_guard h_hellkn \
        h_knight h_mega h_ogre h_player h_shal h_shams h_wizard h_zombie hknight \
        invisibl invulner k_spike knight laser lavaball m_g_key m_s_key missile ogre \
        oldone player quaddama s_light s_spike shalrath shambler soldier spike suit \
        tarbaby teleport v_axe v_light v_nail v_nail2 v_rock v_rock2 v_shot v_shot2 \
        v_spike w_g_key w_s_key w_spike wizard zom_gib zombie"),
    ("progs", "spr", "s_bubble s_explod s_light"),
    ("sound/ambience", "wav", "buzz1 comp1 drip1 drone6 fire1 fl_hum1 hum1 suck1 swamp1 swamp2 \
        thunder1 water1 wind2 windfly"),
    ("sound/blob", "wav", "death1 hit1 land1 sight1"),
    ("sound/boss1", "wav", "death out1 pain sight1 throw"),
    ("sound/boss2", "wav", "death idle pop2 sight"),
    ("sound/buttons", "wav", "airbut1 switch02 switch04 switch21"),
    ("sound/demon", "wav", "ddeath dhit2 djump dland2 dpain1 idle1 sight2"),
    ("sound/dog", "wav", "dattack1 ddeath dpain1 dsight idle"),
    ("sound/doors", "wav", "airdoor1 airdoor2 basesec1 basesec2 basetry baseuse ddoor1 ddoor2 \
        doormv1 drclos4 hydro1 hydro2 latch2 medtry meduse runetry runeuse \
        stndr1 stndr2 winch2"),
    ("sound/enforcer", "wav", "death1 enfire enfstop idle1 pain1 pain2 sight1 sight2 sight3 sight4"),
    ("sound/fish", "wav", "bite death idle"),
    ("sound/hknight", "wav", "attack1 death1 grunt hit idle pain1 sight1 slash1"),
    ("sound/items", "wav", "armor1 damage damage2 damage3 health1 inv1 inv2 inv3 itembk2 protect \
        protect2 protect3 r_item1 r_item2 suit suit2"),
    ("sound/knight", "wav", "idle kdeath khurt ksight sword1 sword2"),
    ("sound/misc", "wav", "basekey h2ohit1 medkey menu1 menu2 menu3 null outwater power r_tele1 \
        r_tele2 r_tele3 r_tele4 r_tele5 runekey secret talk trigger1 water1 \
        water2"),
    ("sound/ogre", "wav", "ogdrag ogdth ogidle ogidle2 ogpain1 ogsawatk ogwake"),
    ("sound/plats", "wav", "medplat1 medplat2 plat1 plat2 train1 train2"),
    ("sound/player", "wav", "axhit1 axhit2 death1 death2 death3 death4 death5 drown1 drown2 gasp1 \
        gasp2 gib h2odeath h2ojump inh2o inlava land land2 lburn1 lburn2 \
        pain1 pain2 pain3 pain4 pain5 pain6 plyrjmp8 slimbrn2 teledth1 \
        tornoff2 udeath"),
    ("sound/shalrath", "wav", "attack attack2 death idle pain sight"),
    ("sound/shambler", "wav", "melee1 melee2 sattck1 sboom sdeath shurt2 sidle smack ssight"),
    ("sound/soldier", "wav", "death1 idle pain1 pain2 sattck1 sight1"),
    ("sound/weapons", "wav", "ax1 bounce grenade guncock lhit lock4 lstart pkup r_exp3 ric1 ric2 \
        ric3 rocket1i sgun1 shotgn2 spike2 tink1"),
    ("sound/wizard", "wav", "hit wattack wdeath widle1 widle2 wpain wsight"),
    ("sound/zombie", "wav", "idle_w2 z_fall z_gib z_hit z_idle z_idle1 z_miss z_pain z_pain1 \
        z_shot1"),
];

/// Whether this is the name of one of id's files, and those are not installed.
pub(super) fn would_supply(files: &Files, name: &[u8]) -> bool {
    has(name) && !files.contains(PROOF)
}

/// Whether this is the name of one of id's maps, models or sounds.
pub(super) fn has(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    let is_listed = |&(folder, extension, stems): &(&str, &str, &str)| {
        let file = name
            .strip_prefix(folder)
            .and_then(|rest| rest.strip_prefix('/'));
        file.and_then(|file| file.rsplit_once('.'))
            .is_some_and(|(stem, own)| own == extension && stems.split(' ').any(|it| it == stem))
    };
    FILES.iter().any(is_listed)
}
