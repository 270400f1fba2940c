// Rust's standard library imports ProcessPrng from a DLL that Wine 8 does not have.
#include <windows.h>

// RtlGenRandom, under the name that advapi32 exports.
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) {
  while (size > 0) {
    const ULONG part = size > MAXLONG ? MAXLONG : (ULONG)size;
    if (!SystemFunction036(buffer, part)) return FALSE;
    buffer += part;
    size -= part;
  }
  return TRUE;
}
