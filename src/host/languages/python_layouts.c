/* Made by scripts/python_layouts.py. `make test-python` checks it. */
#include "host/languages/python_layouts.h"

/* clang-format off */
const struct python_layout python_layouts[] = {
    {
        .minor = 10,
        .runtime_interpreters = 32,
        .interpreter_next = 0,
        .interpreter_threads = 8,
        .thread_next = 8,
        .thread_id = 176,
        .thread_cframe = 48,
        .thread_frame = 24,
        .thread_raised = 88,
        .thread_handled = 144,
        .handled_value = 8,
        .handled_previous = 24,
        .cframe_previous = 8,
        .frame_previous = 24,
        .frame_code = 32,
        .frame_globals = 48,
        .frame_builtins = 40,
        .frame_namespace = 56,
        .frame_instruction = 96,
        .frame_slots = 352,
        .code_flags = 36,
        .code_argument_count = 16,
        .code_keyword_count = 24,
        .code_first_line = 40,
        .code_constants = 56,
        .code_names = 64,
        .code_file = 104,
        .code_name = 112,
        .code_lines = 120,
        .code_slot_names = 72,
        .code_cell_names = 88,
        .code_free_names = 80,
        .code_units = 48,
        .function_name = 40,
        .type_name = 864,
        .type_keys = 872,
        .tuple_items = 24,
        .ascii_bytes = 48,
        .compact_bytes = 72,
        .exception_arguments = 24,
        .exception_traceback = 32,
        .roles =
            "-p.....--....--...-..-.............--------------w...-e...-....."
            "........Y.......--.r..y.-P...f......1.......i.faaaaa...Q-MH-11.-"
            "-.R...-....--..Hx....---.-H...--......--------------------------"
            "----------------------------------------------------------------",
        .caches =
            "0000000000000000000000000000000000000000000000000000000000000000"
            "0000000000000000000000000000000000000000000000000000000000000000"
            "0000000000000000000000000000000000000000000000000000000000000000"
            "0000000000000000000000000000000000000000000000000000000000000000",
        .actions =
            "..23yy4...ooo..ooo.oo./ooi////....................m.m..ooo./I.oo"
            "ooooom..km.ooooo..mr..Y...N.ufmA.N.WcnBBBBaom.jttjttgooR....ls.."
            "..Rkmo..dD...kkk....d...m..oBo..ak.............................."
            "................................................................",
        .effects =
            "mlmmnommmmmmmmmmllmllmllllllllnnnommmmmmmmmmmmmmmnmnnmflllmljkll"
            "llllmmlnlmnlllllmmmllmmmmjlmlnmkllmmnnnnnnmllnmllmllnlljmkmmnlmm"
            "mlmmlnmnnlmmmllnmllknmmmlmmmmnmmnlllllmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
        .scales =
            "................................................................"
            "............................+.x.......---=......................"
            "..--f-.......-B............4--...-.............................."
            "................................................................",
        .jump_effects =
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmkmmmmmmmmmmmmmmmmmnnmmmmmmmmmsmmmmm"
            "mmmmmmmmmmmmmmmrmmmmmmmmmmrmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
    },
    {
        .minor = 11,
        .runtime_interpreters = 40,
        .interpreter_next = 0,
        .interpreter_threads = 16,
        .thread_next = 8,
        .thread_id = 152,
        .thread_cframe = 56,
        .thread_raised = 96,
        .thread_handled = 120,
        .handled_value = 0,
        .handled_previous = 8,
        .cframe_frame = 8,
        .cframe_previous = 16,
        .frame_previous = 48,
        .frame_code = 32,
        .frame_globals = 8,
        .frame_builtins = 16,
        .frame_namespace = 24,
        .frame_instruction = 56,
        .frame_is_entry = 68,
        .frame_slots = 72,
        .code_flags = 48,
        .code_argument_count = 56,
        .code_keyword_count = 64,
        .code_first_line = 72,
        .code_constants = 24,
        .code_names = 32,
        .code_file = 112,
        .code_name = 128,
        .code_lines = 136,
        .code_handlers = 40,
        .code_slot_names = 96,
        .code_slot_kinds = 104,
        .code_units = 184,
        .function_name = 40,
        .type_name = 864,
        .type_keys = 872,
        .tuple_items = 24,
        .ascii_bytes = 48,
        .compact_bytes = 72,
        .exception_arguments = 24,
        .exception_traceback = 40,
        .roles =
            "-p................................xhmgb.....222..w....e........."
            "...................r..y..P...f......1.......i.fff.ff...Q...S11.."
            "ffR...B.....b...x.....ss.........2.....2.....bbbb....-----------"
            "----------------------------------------------------------------",
        .caches =
            "00011111100001101444444444222200000000044444000550000005::::10::"
            "1111000011001111110000000000100400000000004200000100500001100001"
            "00000000000001010000000004400044:0000010111400000111100000000000"
            "0000000000000000000000000000000000000000000000000000000000000000",
        .actions =
            "...bbbbbb.ooobbobiiiiikkkioooo......mmjaaaaacllgg.m.mk.gaaaaI.aa"
            "ppppom..pp.Gppppppmr..Ym..N.ufmA.N.wcnBBBBaom.jttpttgooRypbkls.p"
            "ttRmmojC.dD.jpkp....d...mAAoBoAAas....psIIIk.ttttuuuu..........."
            "................................................................",
        .effects =
            "mlnllllllmmmmllmllllllllllllllnnnnmnmmmmmmmmnnnnnnmnnnknnnnnjknn"
            "mmmmmmlnmmnmmmmmmmmllmmmlllmlnmkllmmnnnnnnmllnmllmllnlllnmlmnlmm"
            "llmmmnmmnnlmmmkmmllknmmmkkkmmnkknlllllmljjjlmllllllllmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
        .scales =
            "......................---......................bb......b........"
            "............................+.x.......---=..........b..........."
            "..-.f-........B............4--.............-.....++++..........."
            "................................................................",
        .jump_effects =
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmkmmmmmmmmmmmmmmmmmnnmmmmmmmmmmlmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
    },
    {
        .minor = 12,
        .runtime_interpreters = 40,
        .interpreter_next = 0,
        .interpreter_threads = 72,
        .thread_next = 8,
        .thread_id = 136,
        .thread_cframe = 56,
        .thread_raised = 96,
        .thread_handled = 104,
        .handled_value = 0,
        .handled_previous = 8,
        .cframe_frame = 0,
        .cframe_previous = 8,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_globals = 24,
        .frame_builtins = 32,
        .frame_namespace = 40,
        .frame_instruction = 56,
        .frame_owner = 70,
        .first_shim_owner = 3,
        .frame_slots = 72,
        .code_flags = 48,
        .code_argument_count = 52,
        .code_keyword_count = 60,
        .code_first_line = 68,
        .code_constants = 24,
        .code_names = 32,
        .code_file = 112,
        .code_name = 128,
        .code_lines = 136,
        .code_handlers = 40,
        .code_slot_names = 96,
        .code_slot_kinds = 104,
        .code_units = 192,
        .code_monitoring = 168,
        .monitoring_lines = 40,
        .monitoring_opcodes = 56,
        .function_name = 40,
        .type_name = 872,
        .type_keys = 880,
        .tuple_items = 24,
        .ascii_bytes = 40,
        .compact_bytes = 56,
        .exception_arguments = 24,
        .exception_traceback = 40,
        .roles =
            "-p..EE...........-.................hmg...........w....e.......ff"
            "ff.................r2.2.2P...f......1.......i.f...ff...Q.k.S11.."
            "ffR...B.....b...x.....ys..2...2.........S--......---------------"
            "---------------------------------------------.ffs.ry.fbkfffEEIl-",
        .caches =
            "0000001110100110101111133100330000300033333333333000000031111011"
            "1111009099009999999000000000110400000000009100044400400000110000"
            "0000000000000100000040000400000111000011100300000000000000000000"
            "0000000000000000000000000000000000000000000001000300000010000000",
        .actions =
            ".....ebbb.boobbob.biiiikkio.kk....k.mmkkkkkkkkkkk.m.mk..koooI.ff"
            "ffmmoma.aa.Gaaaaaaarc.l.l.N.ufmA.N.wcnBBBBaom.jggAttgooRyKbkls.l"
            "ttRmmojC.dD.jmkl....A.Y.mAsoBosIIu....uuk..k.mmmm..............."
            ".............................................mtt.krYkjjKftt.e...",
        .effects =
            "mlnlkllllmlmmllmlmllllllllkillnnnnlnmmlllllllllllnmnnnkllllljknn"
            "nnkkmmmnmmnmmmmmmmmlnmnnnllmlnmkllmmnnnnnnmllnmnnkllnlllnmlmnlmn"
            "llmmmnmmnnlmmkknmllkkmmmkklmmnljjlllllllmmmlmmlmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmkllmllmkmmmnllklmmm",
        .scales =
            ".......................--...--....-...-----------.......-......."
            "..bb..b.bb..bbbbbbb.........+.x.......---=b....bb...b..........."
            "..-.f-.......bB............4--...+....++...-...................."
            ".............................................b...-..B...........",
        .jump_effects =
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
    },
    {
        .minor = 13,
        .runtime_interpreters = 632,
        .interpreter_next = 7264,
        .interpreter_threads = 7344,
        .told_interpreter_next = 64,
        .told_interpreter_threads = 72,
        .thread_next = 8,
        .thread_id = 152,
        .thread_frame = 72,
        .thread_raised = 112,
        .thread_handled = 120,
        .handled_value = 0,
        .handled_previous = 8,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_globals = 24,
        .frame_builtins = 32,
        .frame_namespace = 40,
        .frame_instruction = 56,
        .frame_owner = 70,
        .first_shim_owner = 3,
        .frame_slots = 72,
        .code_flags = 48,
        .code_argument_count = 52,
        .code_keyword_count = 60,
        .code_first_line = 68,
        .code_constants = 24,
        .code_names = 32,
        .code_file = 112,
        .code_name = 128,
        .code_lines = 136,
        .code_handlers = 40,
        .code_slot_names = 96,
        .code_slot_kinds = 104,
        .code_units = 200,
        .code_monitoring = 176,
        .monitoring_lines = 32,
        .monitoring_opcodes = 48,
        .function_name = 40,
        .type_name = 872,
        .type_keys = 880,
        .tuple_items = 24,
        .ascii_bytes = 40,
        .compact_bytes = 56,
        .exception_arguments = 24,
        .exception_traceback = 40,
        .roles =
            "-.....gm..eEE....-.............Pph..r.......w..................."
            "......!xf..i.bBf...1.1...........ffffRQkS.....1.......y---------"
            "---------------------s.....................................ffff."
            "...............sS..............-------------sEErky.f...Ifbffffl-",
        .caches =
            "0001010000000000000000000000000000000001300001000000030000110000"
            "0000000010000100009000000004010001111000100040000000010000000000"
            "0000000000000000000000111111111111333333333333333333331111111119"
            "9999999999944110144411333333111000000000000000000011300001111100",
        .actions =
            ".mkboimm....e.oom..o.m....m........Gr..Ioooo.bBBBBooBkkmmkoooy.."
            "........fm.mojjj..acdlllLmmgnmC.mttttRRKk...ADsTSNNwmuY........."
            "......................bbbbbbbiiiiikkkkkkkkkkkkkkkkkkkkoooooffffa"
            "aaaaaaaaaaaggmm.kAAAIIoooooouuu...............erKYmfkkk.jjtttt..",
        .effects =
            "mnnlklmmlkklllmlmmnmnmlnnnmnnnmllnnnlmijmmmmnlmnnnnnnlkmlkllmnml"
            "mmmmllmmnmnllmmmllmnnnnnommnnkmkkllllmlmmlllkllmkllmmlmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmlllllllllllllllllllllllllllllllllllllnnnnm"
            "mmmmmmmmmmmnnkkmmkkkjjmmmmmmlllmmmmmmmmmmmmmmlllmmknlkkmmmllllmm",
        .scales =
            "..............................................--=-----B..-......"
            "..................b........b.b.......-..............x+.........."
            "..................................--------------------.........b"
            "bbbbbbbbbbbbbbb.............+++...................b.--B.........",
        .jump_effects =
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
    },
    {
        .minor = 14,
        .runtime_interpreters = 808,
        .interpreter_next = 7272,
        .interpreter_threads = 7344,
        .told_interpreter_next = 64,
        .told_interpreter_threads = 72,
        .thread_next = 8,
        .thread_id = 152,
        .thread_frame = 72,
        .thread_raised = 112,
        .thread_handled = 120,
        .handled_value = 0,
        .handled_previous = 8,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_globals = 24,
        .frame_builtins = 32,
        .frame_namespace = 40,
        .frame_instruction = 56,
        .frame_owner = 74,
        .first_shim_owner = 3,
        .frame_slots = 80,
        .code_flags = 48,
        .code_argument_count = 52,
        .code_keyword_count = 60,
        .code_first_line = 68,
        .code_constants = 24,
        .code_names = 32,
        .code_file = 112,
        .code_name = 128,
        .code_lines = 136,
        .code_handlers = 40,
        .code_slot_names = 96,
        .code_slot_kinds = 104,
        .code_units = 208,
        .code_monitoring = 176,
        .monitoring_lines = 96,
        .monitoring_opcodes = 112,
        .function_name = 40,
        .type_name = 872,
        .type_keys = 880,
        .tuple_items = 32,
        .ascii_bytes = 40,
        .compact_bytes = 56,
        .exception_arguments = 24,
        .exception_traceback = 40,
        .roles =
            "-....gm..EE......-..........nPEph..r.......w...................."
            "....exf..i.bBf....1.1...............ffffRQS.....1.......y-------"
            "s..........................................ffffbb.............11"
            "....sS..............----------------------EEEfIfnffffsrye....bl!",
        .caches =
            "0005000000000000000000000000000000000013000050000000300311000000"
            "0000001000010000900000000000400010001111001000400000000100000000"
            "0555555555555553333333333333333333333311111111111999999999999900"
            "4411014441133333311100000000000000000000000001000111100001330100",
        .actions =
            ".oobkmm...e.oom.o..m...m..........Gr..Ioooo.boBBBooBkmmkoooy...."
            "......fm.mojjj..a.cdlllLlLmmgn1amC.mttttRRk...ADsTSNNwmuY......."
            ".bbbbbbbbbbbbbbkkkkkkkkkkkkkkkkkkkkkkkoooooffffjjaaaaaaaaaaaaacc"
            "ggmm.kAAAIIoooooouuu........................ef.j.tttt.rY.mkkkj..",
        .effects =
            "mklljmmlklllmlmnmmnmlnnmnnnmmlllnnnmmijmmmmnllnnnnnnlmlkllmnmlmm"
            "mmllkmnmnllmmmllmnnnnnnonommnnnnkmkkllllmlmlllkllmkllmmlmmmmmmmm"
            "mllllllllllllllllllllllkkklllllllllllllllllnnnnmmmmmmmmmmmmmmmnn"
            "nnkkmmkkkjjmmmmmmlllmmmmmmmmmmmmmmmmmmmmmmlllnmmmllllmmmkklkjmmm",
        .scales =
            ".............................................B-=-----..-........"
            "................b...........b...b.......-.............x+........"
            "...............-----------------------...........bbbbbbbbbbbbb.."
            "bbbb.............+++.....................................b--....",
        .jump_effects =
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
            "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm",
    },
    {0},
};
