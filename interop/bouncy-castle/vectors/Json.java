import java.util.*;

/** As much JSON as the vectors use: no escapes, and integers only. A missing key reads as null. */
record Json(Object value) {
    static Json parse(String text) {
        return new Json(new Parser(text).value());
    }

    Json get(String key) {
        return new Json(value == null ? null : ((Map<?, ?>) value).get(key));
    }

    List<Json> list(String key) {
        return get(key).value instanceof List<?> items ? items.stream().map(Json::new).toList() : List.of();
    }

    boolean has(String key) {
        return get(key).value != null;
    }

    String text(String key) {
        return (String) get(key).value;
    }

    long number(String key) {
        return (Long) get(key).value;
    }

    byte[] bytes(String key) {
        return get(key).bytes();
    }

    byte[] bytes() {
        return HexFormat.of().parseHex((String) value);
    }

    /** An object to compare with a parsed one, from keys and values in turn. Null values are left out. */
    static Map<String, Object> object(Object... pairs) {
        var object = new TreeMap<String, Object>();
        for (int at = 0; at < pairs.length; at += 2) {
            Object value = pairs[at + 1];
            if (value instanceof byte[] bytes) value = Bytes.hex(bytes);
            if (value instanceof Integer number) value = number.longValue();
            if (value != null) object.put((String) pairs[at], value);
        }
        return object;
    }

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        Object value() {
            if (take("{")) {
                var object = new TreeMap<String, Object>();
                while (!take("}")) object.putAll(object(value(), value()));
                return object;
            }
            if (take("[")) {
                var list = new ArrayList<>();
                while (!take("]")) list.add(value());
                return list;
            }
            if (take("\"")) {
                String string = text.substring(at, text.indexOf('"', at));
                at += string.length() + 1;
                return string;
            }
            if (take("null")) return null;
            if (take("true")) return true;
            if (take("false")) return false;
            int start = at;
            while (Character.isDigit(text.charAt(at))) at++;
            return Long.parseLong(text.substring(start, at));
        }

        private boolean take(String token) {
            while (" \r\n,:".indexOf(text.charAt(at)) >= 0) at++;
            boolean found = text.startsWith(token, at);
            if (found) at += token.length();
            return found;
        }
    }
}
