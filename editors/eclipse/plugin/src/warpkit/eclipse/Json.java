package warpkit.eclipse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A value in warpkit's output. The Eclipse platform has no JSON reader of its own. */
record Json(Object value) {
    /** Throws a RuntimeException for text that is not JSON. */
    static Json parse(String text) {
        return new Parser(text).value();
    }

    /** A member of an object; its value is null if there is none. */
    Json get(String key) {
        return value instanceof Map<?, ?> map && map.get(key) instanceof Json member
                ? member
                : new Json(null);
    }

    Json get(int index) {
        return (Json) ((List<?>) value).get(index);
    }

    List<Json> items() {
        return value instanceof List<?> list
                ? list.stream().map(Json.class::cast).toList()
                : List.of();
    }

    /** A string, or a number as it was written; "" for null. */
    String text() {
        return value == null ? "" : value.toString();
    }

    double number() {
        return Double.parseDouble(text());
    }

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        private boolean takes(char symbol) {
            while (Character.isWhitespace(text.charAt(at))) {
                at++;
            }
            boolean found = text.charAt(at) == symbol;
            at += found ? 1 : 0;
            return found;
        }

        private void expect(char symbol) {
            if (!takes(symbol)) {
                throw new IllegalArgumentException("expected " + symbol + " at " + at);
            }
        }

        private void each(char closer, Runnable item) {
            if (takes(closer)) {
                return;
            }
            do {
                item.run();
            } while (takes(','));
            expect(closer);
        }

        Json value() {
            if (takes('{')) {
                Map<String, Json> members = new HashMap<>();
                each('}', () -> {
                    String key = value().text();
                    expect(':');
                    members.put(key, value());
                });
                return new Json(members);
            }
            if (takes('[')) {
                List<Json> items = new ArrayList<>();
                each(']', () -> items.add(value()));
                return new Json(items);
            }
            return new Json(takes('"') ? string() : word());
        }

        private String word() {
            int start = at;
            while (",]} \r\n\t".indexOf(text.charAt(at)) < 0) {
                at++;
            }
            String word = text.substring(start, at);
            return word.equals("null") ? null : word;
        }

        private String string() {
            StringBuilder string = new StringBuilder();
            for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
                if (c != '\\') {
                    string.append(c);
                } else if (text.charAt(at) == 'u') {
                    string.append((char) Integer.parseInt(text, at + 1, at + 5, 16));
                    at += 5;
                } else {
                    string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
                }
            }
            return string.toString();
        }
    }
}
