/* What a kernel's machine code says beyond its records. From sm_70 on, an instruction has 16 bytes,
 * and the low 9 bits are its opcode. NVIDIA does not publish them: these are as ptxas emits them.
 */
#include "formats/kernels/reader.h"

enum { INSTRUCTION_BYTES = 16, OPCODE_MASK = 0x1ff, FIRST_ARCH = 70, FIRST_WARPGROUP_ARCH = 90 };
enum {
    LDSM = 0x03b,
    CALL_ABSOLUTE = 0x143,
    LD = 0x180,
    LDS = 0x184,
    ST = 0x185,
    STS = 0x188,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    ATOMS = 0x18c,
    ATOMS_CAS = 0x18d,
    LDGSTS = 0x1ae,
    WARPGROUP = 0x1c5,
    SETMAXREG = 0x1c8 /* the count is in the second 32 bits */
};

wki_shared_access wki_read_sass(wk_kernel *kernel, const unsigned char *code, size_t bytes)
{
    if (kernel->capability < FIRST_ARCH)
        return WKI_MAY_REACH_SHARED;
    bool may_reach = kernel->barriers > 0; /* which covers the copy engines, such as TMA */
    bool reaches = false;
    bool has_warpgroups = kernel->capability >= FIRST_WARPGROUP_ARCH;
    for (size_t at = 0; (has_warpgroups || !reaches) && at + INSTRUCTION_BYTES <= bytes;
         at += INSTRUCTION_BYTES) {
        unsigned opcode = (code[at] | (unsigned)code[at + 1] << 8) & OPCODE_MASK;
        if (!reaches) {
            reaches = opcode == LDS || opcode == STS || opcode == LDSM || opcode == LDGSTS ||
                      opcode == ATOMS || opcode == ATOMS_CAS;
            may_reach |= opcode == LD || opcode == ST || opcode == ATOM || opcode == ATOM_CAS ||
                         opcode == CALL_ABSOLUTE;
        }
        if (opcode == WARPGROUP && kernel->capability == FIRST_WARPGROUP_ARCH)
            kernel->needs_warpgroups = 1;
        if (opcode != SETMAXREG || !has_warpgroups)
            continue;
        int count = (int)(wki_little_endian(code + at + 4, 2) & 0x3ff);
        kernel->needs_warpgroups = 1;
        if (count > kernel->setmaxnreg_most)
            kernel->setmaxnreg_most = count;
        if (!kernel->setmaxnreg_least || count < kernel->setmaxnreg_least)
            kernel->setmaxnreg_least = count;
    }
    return reaches     ? WKI_REACHES_SHARED
           : may_reach ? WKI_MAY_REACH_SHARED
                       : WKI_LEAVES_SHARED_ALONE;
}
