//! Quake's files as data for other tools.
