//! Finding a map's and a mod's faults by rule.
