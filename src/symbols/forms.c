#include "symbols/forms.h"

#include <dwarf.h>

int form_size(uint64_t form, struct form_widths widths)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return 2;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return (int)(form - DW_FORM_strx1 + 1);
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
        return (int)(form - DW_FORM_addrx1 + 1);
    case DW_FORM_addr:
        return widths.address;
    case DW_FORM_ref_addr:
        return widths.reference;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return widths.offset;
    default:
        return -1;
    }
}

uint64_t form_read(struct unpacker *in, uint64_t form, struct form_widths widths)
{
    if (form == DW_FORM_indirect)
        form = unpack_number(in);
    switch (form) {
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return unpack_number(in);
    case DW_FORM_string:
        unpack_string(in);
        return 0;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        unpack_skip(in, unpack_number(in));
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        unpack_skip(in, unpack_fixed(in, form == DW_FORM_block1   ? 1
                                         : form == DW_FORM_block2 ? 2
                                                                  : 4));
        return 0;
    case DW_FORM_data16:
        unpack_skip(in, form_size(form, widths));
        return 0;
    default:
        return unpack_fixed(in, form_size(form, widths));
    }
}
