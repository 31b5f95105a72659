import java.util.*;

/** protocol.md, "Splits": from an object to its pieces, and back. */
final class Split {
    static final List<String> NAMES = List.of("plain", "structured", "coded");
    private static final int STRUCTURED = 1, CODED = 2;
    /** The lengths of an ML-DSA signature's challenge and hints, by its own. */
    private static final Map<Integer, int[]> ENDS =
            Map.of(2420, new int[] {32, 84}, 3309, new int[] {48, 61}, 4627, new int[] {64, 83});

    private final Trailer.Name name;
    private final int challenge, hints, size;
    final int blocks;

    Split(Trailer.Name name) {
        this.name = name;
        int[] ends = name.split() == STRUCTURED ? ENDS.get(name.length()) : new int[2];
        challenge = ends[0];
        hints = ends[1];
        size = name.pieceLength();
        blocks = (name.length() - challenge - hints + size - 1) / size;
    }

    byte[] piece(byte[] object, int index) {
        byte[] cut = Bytes.slice(object, challenge, object.length - hints);
        if (index < blocks) {
            byte[] block = Bytes.slice(cut, index * size, (index + 1) * size);
            return index > 0 ? block : Bytes.join(Bytes.slice(object, 0, challenge), Bytes.end(object, hints), block);
        }
        Coer.require(name.split() == CODED, "no repair piece in this split");
        byte[] sum = new byte[size];
        for (int at = 0; at < cut.length; at++) sum[at % size] ^= times(cut[at] & 0xff, inverse(index ^ at / size));
        return sum;
    }

    /** Null until there are enough pieces, or if they do not match their check. */
    byte[] rebuild(SortedMap<Integer, byte[]> pieces) {
        if (pieces.size() < blocks) return null;
        byte[] object = name.split() == CODED ? solve(pieces) : Bytes.join(pieces.values().toArray(byte[][]::new));
        if (name.split() == STRUCTURED) {
            int z = challenge + hints;
            object = Bytes.join(Bytes.slice(object, 0, challenge), Bytes.end(object, object.length - z), Bytes.slice(object, challenge, z));
        }
        String hash = Bytes.hex(Bytes.hash("SHA-256", object));
        boolean namesItself = name.kind() == 4 || name.kind() == 5;
        return hash.startsWith(name.check()) && (!namesItself || hash.startsWith(name.subject())) ? object : null;
    }

    /** Gauss-Jordan elimination on one row for each piece: its coefficients, then its data. */
    private byte[] solve(SortedMap<Integer, byte[]> pieces) {
        var rows = new ArrayList<int[]>();
        pieces.forEach((index, data) -> {
            int[] row = new int[blocks + size];
            for (int j = 0; j < blocks; j++) row[j] = index >= blocks ? inverse(index ^ j) : index == j ? 1 : 0;
            for (int n = 0; n < data.length; n++) row[blocks + n] = data[n] & 0xff;
            rows.add(row);
        });
        for (int column = 0; column < blocks; column++) {
            int found = column;
            while (rows.get(found)[column] == 0) found++;
            Collections.swap(rows, column, found);
            int[] pivot = rows.get(column);
            int scale = inverse(pivot[column]);
            Arrays.setAll(pivot, n -> times(pivot[n], scale));
            for (int[] row : rows) {
                int factor = row[column];
                if (row != pivot) Arrays.setAll(row, n -> row[n] ^ times(pivot[n], factor));
            }
        }
        byte[] object = new byte[name.length()];
        for (int at = 0; at < object.length; at++) object[at] = (byte) rows.get(at / size)[blocks + at % size];
        return object;
    }

    private static int times(int a, int b) {
        int product = 0;
        for (; b != 0; b >>= 1) {
            if ((b & 1) != 0) product ^= a;
            a = a < 0x80 ? a << 1 : a << 1 ^ 0x11d;
        }
        return product;
    }

    private static int inverse(int value) {
        for (int candidate = 1; candidate < 256; candidate++) {
            if (times(value, candidate) == 1) return candidate;
        }
        throw new ArithmeticException("division by zero");
    }
}
