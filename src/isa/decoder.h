/* Private to this folder: how all its parts read instructions. */
#pragma once

#include <Zydis/Zydis.h>

static inline ZydisDecoder isa_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linux no longer enables MPX, so its instructions run as nops. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    return decoder;
}
