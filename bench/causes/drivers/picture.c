#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "stb_image_write.h"

int main(void) {
    static unsigned char pixels[96][96][3];
    for (int index = 0; index < 96 * 96 * 3; index++) {
        (&pixels[0][0][0])[index] = (unsigned char)(index * index >> 7);
    }
    return !stbi_write_png("picture.png", 96, 96, 3, pixels, 96 * 3);
}
