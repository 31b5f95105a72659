import java.util.Map;
import java.util.TreeMap;

/** A cursor over COER. It trusts the vectors to be canonical, and throws at the end of the bytes. */
final class Coer {
    final byte[] bytes;
    int at;

    Coer(byte[] bytes) {
        this.bytes = bytes;
    }

    int left() {
        return bytes.length - at;
    }

    byte[] take(int count) {
        if (count > left()) throw new IllegalArgumentException("cut short at byte " + at);
        return Bytes.slice(bytes, at, at += count);
    }

    byte[] since(int start) {
        return Bytes.slice(bytes, start, at);
    }

    long number(int width) {
        long value = 0;
        for (byte digit : take(width)) value = value << 8 | digit & 0xff;
        return value;
    }

    int u8() {
        return (int) number(1);
    }

    int u16() {
        return (int) number(2);
    }

    int choice() {
        return u8() - 0x80;
    }

    int length() {
        int first = u8();
        return first < 0x80 ? first : (int) number(first - 0x80);
    }

    byte[] octets() {
        return take(length());
    }

    void each(Runnable element) {
        for (long count = number(length()); count > 0; count--) element.run();
    }

    /** The additions that are present, by their place in the bitmap, each with its length before it. */
    Map<Integer, byte[]> extensions() {
        byte[] bitmap = octets();
        var additions = new TreeMap<Integer, byte[]>();
        for (int index = 0; index < 8 * (bitmap.length - 1); index++) {
            if (!bit(bitmap[1 + index / 8], index % 8)) continue;
            int start = at;
            octets();
            additions.put(index, since(start));
        }
        return additions;
    }

    /** Bit 0 is the first of a preamble. */
    static boolean bit(int preamble, int index) {
        return (preamble & 0x80 >> index) != 0;
    }

    static void require(boolean condition, String what) {
        if (!condition) throw new IllegalArgumentException("expected " + what);
    }
}
