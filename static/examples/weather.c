// Each statistic needs only a part of the loop.
#include <assert.h>
#include <stdio.h>

int thermometer(void), gauge(void);

int main(void) {
    int warmest = -99, frosts = 0, rain = 0;
    for (int day = 0; day < 30; day++) {
        int degrees = thermometer();
        int millimetres = gauge();
        if (degrees > warmest)
            warmest = degrees;
        if (degrees < 0)
            frosts++;
        if (millimetres > 0 && millimetres < 500)
            rain += millimetres;
    }
    printf("%d degrees, %d mm\n", warmest, rain);
    assert(frosts <= 30);
    return 0;
}
