import java.util.ArrayList;
import java.util.List;

/** protocol.md, "Trailers". An entry is a Piece, a Request, or null where it is skipped. */
record Trailer(String outcome, List<Object> entries) {
    /** What the pieces of one object have in common. */
    record Name(int kind, int split, String subject, String check, int length, int pieceLength) {}

    record Piece(Name name, int index, byte[] data) {}

    record Request(List<String> subjects) {}

    static Trailer read(byte[] bytes) {
        var in = new Coer(bytes);
        if (in.left() < 2 || in.u16() != 0x5051) return new Trailer("absent", List.of());
        try {
            if (in.u8() != 1) return new Trailer("other-version", List.of());
            var body = new Coer(in.take(in.u16()));
            var entries = new ArrayList<>();
            while (body.left() > 0) {
                int type = body.u8();
                var entry = new Coer(body.take(body.u16()));
                entries.add(type == 1 ? piece(entry) : type == 2 ? request(entry) : null);
            }
            return new Trailer("read", entries);
        } catch (IllegalArgumentException cutShort) {
            return new Trailer("damaged", List.of());
        }
    }

    private static Piece piece(Coer in) {
        if (in.left() < 17) return null;
        int form = in.u8(), kind = form / 16, split = form % 16;
        if (kind < 1 || kind > 6 || split > 2) return null;
        var name = new Name(kind, split, Bytes.hex(in.take(8)), Bytes.hex(in.take(3)), in.u16(), in.u16());
        return new Piece(name, in.u8(), in.take(in.left()));
    }

    private static Request request(Coer in) {
        if (in.left() % 8 != 0) return null;
        var subjects = new ArrayList<String>();
        while (in.left() > 0) subjects.add(Bytes.hex(in.take(8)));
        return new Request(subjects);
    }

    List<Piece> pieces() {
        return entries.stream().filter(Piece.class::isInstance).map(Piece.class::cast).toList();
    }
}
