// Assertions for tests written in QuakeC. List this file in progs.src, ahead of the tests.
// qcvm binds them by name. Each takes an optional note as its last argument.

void(float condition, ...) qcvm_assert = #0;
void(float left, float right, ...) qcvm_assert_equal = #0;
void(float left, float right, float tolerance, ...) qcvm_assert_near = #0;
void(vector left, vector right, float tolerance, ...) qcvm_assert_vector = #0;
void(string left, string right, ...) qcvm_assert_string = #0;
void(entity left, entity right, ...) qcvm_assert_entity = #0;
