// What fteqcc makes of FTE's language. Each function's name gives the result that C's rules call
// for. An fteqcc from 2024 or later, run in this folder, builds it; Debian's is too old.

#pragma target fte_6614

entity() spawn = #14;

.int count;
.float rows[4];
typedef struct { int id; vector place; } record;
record records[3];
var float squares[5] = {0, 1, 4, 9, 16};
var int three = 3, four = 4;

float() integers_32 = {
	int total = 0;
	for (int i = 0; i < 10; i++)
		total += (i << 1i) / three;
	return (total ^ 7i) + (-7i / three) + (three % 2i) + 5i;
};

float() conversions_5 = {
	float half = three / 2.0;
	int whole = half * -1;
	return whole + half * four;
};

float() arrays_25 = {
	squares[three - 1] = squares[four];
	return squares[2] + squares[three];
};

float() structures_12 = {
	records[three - 1].place = '1 2 3';
	records[three - 1].id = 9;
	return records[2].id + records[four - 2].place.z;
};

void(float *target, float by) scale = { *target *= by; };

float() pointers_42 = {
	entity thing = spawn();
	thing.rows[three] = 3;
	scale(&thing.rows[three], 2);
	scale(&squares[three], 4);
	return thing.rows[3] + squares[3];
};

float(float depth) nested = {
	float *own = alloca(2 * sizeof(float));
	own[1] = depth;
	if (depth > 0)
		own[0] = nested(depth - 1);
	else
		own[0] = 0;
	return own[0] + own[1];
};

float() local_stack_10 = { return nested(4); };

float(string word, float number) choose = {
	switch (word) {
	case "one": return 1;
	case "two": break;
	default: return 100;
	}
	switch (number) {
	case 0: return 20;
	case 3 .. 6: return 30;
	default: return 4000;
	}
};

float() switches_4151 = {
	return choose("one", 0) + choose("two", 0) + choose("two", 5) + choose("two", 7) + choose("", 0);
};

float() fields_7 = {
	entity thing = spawn();
	thing.count = three;
	thing.count |= four;
	return thing.count;
};

float() characters_98 = {
	string letters = "abc";
	return letters[three - 2];
};

float() negative_zero_1 = {
	float zero = three - 3;
	zero = zero * -1.0;
	if (zero)
		return 0;
	return 1;
};

float() out_of_bounds = { return squares[three + four]; };
