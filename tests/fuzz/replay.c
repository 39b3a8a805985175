/* Runs a fuzzer once on each file that is named, in place of libFuzzer's main. */
#include <stdio.h>

#include "fuzz.h"
#include "source/log_file.h"

enum {
    LARGEST_INPUT = 64 << 20
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        bl_buffer input = {0};
        bl_error err;
        (void)fprintf(stderr, "%s\n", argv[i]);
        require(bl_whole_file_read(argv[i], LARGEST_INPUT, &input, &err) == BL_OK);
        LLVMFuzzerTestOneInput(input.data, input.size);
        bl_buffer_clear(&input);
    }
    return 0;
}
