// Texts, tokens, sprintf and string buffers.

void(float count) list_tokens = {
    float i;
    for (i = 0; i < count; i++)
        print(sprintf("<%s>%g-%g ", argv(i), argv_start_index(i), argv_end_index(i)));
    print(sprintf("count %g, last <%s>\n", count, argv(-1)));
};

void(string text) list_codes = {
    float i;
    for (i = 0; i < strlen(text); i++)
        print(ftos(str2chr(text, i)), " ");
    print("end\n");
};

void(float buffer) list_buffer = {
    float i;
    for (i = 0; i < buf_getsize(buffer); i++)
        print("<", bufstr_get(buffer, i), ">");
    print(sprintf(" size %g\n", buf_getsize(buffer)));
};

void() test_cutting = {
    float start, length;
    print(sprintf("strlen %g %g\n", strlen(""), strlen("quake")));
    print(strcat("strcat ", "a", "", "b", "c", "d", "e", "\n"));
    for (start = -7; start <= 7; start++) {
        for (length = -2; length <= 6; length++)
            if (length >= 0 || start < 4)
                print("<", substring("quake", start, length), ">");
        print("\n");
    }
    print(sprintf("strstrofs %g %g %g %g %g\n", strstrofs("banana", "an", 0), strstrofs("banana", "an", 2),
        strstrofs("banana", "x", 0), strstrofs("banana", "", 3), strstrofs("banana", "a", 9)));
    print(sprintf("str2chr %g %g %g\n", str2chr("abc", 0), str2chr("abc", 2), str2chr("abc", 3)));
    print(chr2str(99, 104, 114), "\n");
    print("<", strpad(6, "ab"), "><", strpad(-6, "a", "b"), "><", strpad(1, "abc"), ">\n");
    print(strreplace("aa", "b", "aaaaa"), " ", strreplace("", "-", "abc"), " ", strreplace("x", "", "xaxXx"), "\n");
    print(strireplace("AB", "_", "abAbcaB"), " ", strtolower("MiXed 1"), " ", strtoupper("MiXed 1"), "\n");
    string kept = strzone(strcat("ke", "pt"));
    for (start = 0; start < 100; start++)
        strcat("filler", ftos(start));
    print(kept, "\n");
    strunzone(kept);
};

void() test_converting = {
    print(sprintf("stof %g %g %g %g %g\n", stof("12.5"), stof(" -3e2x"), stof("x"), stof("0x10"), stof(".5")));
    print(sprintf("stov %v, %v, %v, %v\n", stov("'1 2 3'"), stov("4.5  -6"), stov("1 x 3"), stov("'7 8' 9")));
    print(sprintf("compare %g %g %g %g\n", strncmp("abc", "abd", 2), strncmp("abc", "abd", 3) < 0,
        strncmp("b", "a", 9) > 0, strncmp("a", "ab", 9) < 0));
    print(sprintf("any case %g %g %g\n", strcasecmp("Quake", "qUAKE"), strcasecmp("a", "B") < 0, strncasecmp("ABx", "aby", 2)));
    print(sprintf("crc16 %g %g %g %g\n", crc16(0, ""), crc16(0, "123456789"), crc16(0, "Quake"), crc16(1, "Qu", "AKE")));
    float style;
    for (style = 0; style <= 6; style++)
        list_codes(strconv(style & 3, style, style, "aZb 09!", chr2str(225, 177, 19, 147, 5, 161)));
    string info = infoadd(infoadd("", "name", "player"), "team", "red");
    print(info, " ", infoget(info, "team"), " <", infoget(info, "red"), ">\n");
    print(infoadd(info, "name", "other"), " ", infoadd(info, "name", ""), "\n");
};

void() test_formatting = {
    print(sprintf("%d|%5d|%-5d|%05d|%+d|% d|%.3d\n", 3.9, -42, 42, -42, 7, 7, 5));
    print(sprintf("%x|%#X|%o|%#o|%u|%c|%%|%.0d|\n", 255, 255, 8, 8, 16777216, 65, 0));
    print(sprintf("%f|%.2f|%8.3f|%-8.1f|%08.2f|%.0f|%#.0f\n", 1.5, 0.125, -3.14159, 2.25, -1.5, 2.5, 3));
    print(sprintf("%e|%.2E|%g|%g|%g|%g|%G\n", 1234.5, 0.00012, 100000, 1000000, 0.0001, 0.00001234, 0.00000001));
    print(sprintf("%.3g|%#g|%.0g|%g|%.10g|%10g|%g\n", 999.9, 1.5, 25, 0, 0.1, 1.25, 999999.5));
    print(sprintf("%s|%6s|%-6s|%.2s|%*s|\n", "a", "b", "c", "def", 4, "g"));
    print(sprintf("%2$s %1$s %2$s|%3$*4$d|\n", "one", "two", 5, -4));
    print(sprintf("%v|%.2v|%5v|%hi|%s|%d|\n", '1 2.5 -3', '0.123 456 7', '1 2 3', 1));
};

void() test_tokens = {
    list_tokens(tokenize("say  \"two words\" 'more here' {a,b};c:d // gone"));
    list_tokens(tokenize("a /* b */ c\"d \"e\\\"f\" \"open"));
    list_tokens(tokenize(""));
    list_tokens(tokenize_console("bind {x} \"a \\\"b\\\" \\n\" 'c d' // gone"));
    list_tokens(tokenizebyseparator("a.b..c::d", ".", "::"));
    list_tokens(tokenizebyseparator("a,b,", ","));
};

void() test_buffers = {
    float buffer = buf_create();
    bufstr_set(buffer, 3, "delta");
    print(sprintf("added at %g\n", bufstr_add(buffer, "echo", 1)));
    print(sprintf("added at %g\n", bufstr_add(buffer, "zulu", 0)));
    bufstr_set(buffer, 2, "alpha");
    list_buffer(buffer);
    buf_sort(buffer, 0, 0);
    list_buffer(buffer);
    buf_sort(buffer, 1, 1);
    print(buf_implode(buffer, ""), "\n");
    bufstr_free(buffer, 2);
    list_buffer(buffer);
    bufstr_free(buffer, 3);
    list_buffer(buffer);
    buf_del(buffer);
    list_buffer(buf_create());
};

void() test = {
    test_cutting();
    test_converting();
    test_formatting();
    test_tokens();
    test_buffers();
};
