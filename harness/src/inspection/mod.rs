//! What a program holds, and where its statements are spent.
