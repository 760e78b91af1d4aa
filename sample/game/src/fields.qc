// Fields that the game adds to every entity. A map can set any of them by name.

// Doors, buttons and lifts
.float speed; // Units a second.
.float distance; // How far a door or a button slides.
.float height; // How far a lift travels.
.float busy; // True once it has been set off.
.vector destination; // Where the present move ends.
.void() arrive; // Called there.

// Players and monsters
.void() die; // Called when health runs out.
.float attack_time; // No shot before this time.
.float respawn_time; // No new life before this time.
.float jump_held; // True until the jump button is let go.
.float swimming; // True from diving in until climbing out.
.float steps; // Taken since the guard last turned round.

// Triggers
.float message_time; // No repeat of the message before this time.
.string map; // Where an exit leads.
