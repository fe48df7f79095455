/* The words in the suffixes of copies that compilers make of a function: NAME.WORD.0 */
#pragma once

#define CLONE_WORDS                                                                               \
    "constprop", "isra", "part", "clone", "lto_priv", "localalias", "llvm", "argprom", "argelim", \
        "__uniq", "specialized"

/* Their numbers; some versions of LLVM write them in hexadecimal. */
#define CLONE_DIGITS "0123456789ABCDEF"
