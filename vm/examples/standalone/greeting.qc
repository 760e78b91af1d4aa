// An fteqcc from 2024 or later, run in this folder, builds it.

void(string text, ...) print = #1;
string(float f) ftos = #2;
entity() spawn = #3;
float(vector v) vlen = #7;

.vector place;

void() main = {
	local entity traveller;
	traveller = spawn();
	traveller.place = '3 4 12';
	print("Hello from ", ftos(vlen(traveller.place)), " units away.\n");
};
