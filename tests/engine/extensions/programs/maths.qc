// Arithmetic. Debian's DarkPlaces keeps doubles in its machine, so only five digits are compared.

void(vector direction) show_axes = {
    vectorvectors(direction);
    print(sprintf("axes %.5v, %.5v, %.5v\n", v_forward + '2 2 2', v_right + '2 2 2', v_up + '2 2 2'));
};

void() test = {
    float x, inside;
    for (x = -7; x <= 7; x += 0.4375)
        print(sprintf("%g: %.5g %.5g %.5g %.5g %.5g\n", x, sin(x), cos(x), tan(x), atan(x), atan2(x, 1 - x)));
    for (x = -1; x <= 1; x += 0.125)
        print(sprintf("%g: %.5g %.5g\n", x, asin(x), acos(x)));
    for (x = 0.015625; x < 100000; x *= 3)
        print(sprintf("%g: %.5g %.5g %.5g %.5g\n", x, sqrt(x), log(x), pow(x, 1.5), pow(1.0001, x)));
    print(sprintf("pow %g %g %g\n", pow(-2, 3), pow(0, 0), pow(2, -2)));
    print(sprintf("min %g %g, max %g %g\n", min(2, 1), min(5, 4, -3, 9), max(1, 2), max(5, 4, -3, 9, 0)));
    print(sprintf("bound %g %g %g %g\n", bound(1, 0, 3), bound(1, 2, 3), bound(1, 4, 3), bound(3, 2, 1)));
    print(sprintf("bitshift %g %g %g %g\n", bitshift(1, 10), bitshift(1000, -3), bitshift(-5, 1), bitshift(2.9, 1.9)));
    show_axes('1 0 0');
    show_axes('0 0 5');
    show_axes('0 0 -5');
    show_axes('3 -4 12');
    for (x = inside = 0; x < 200; x++)
        inside += vlen(randomvec()) <= 1;
    print(sprintf("randomvec %g\n", inside));
};
