package dev.cadastre.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.CadastreException;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what {@link LayoutCodec} writes, trusting none of it. */
final class LayoutReader {
  private static final int MOST_CHARACTERS = 32 << 20;
  private static final int MOST_DEPTH = 500;
  private static final int MOST_DECIMAL_DIGITS = 100;

  private final StringTokenizer words;
  private final Map<Integer, Class<?>> types = new HashMap<>();

  private LayoutReader(String text) {
    this.words = new StringTokenizer(text, " ");
  }

  static <T> T read(String text, String what, Function<LayoutReader, T> body) {
    try {
      check(text.length() <= MOST_CHARACTERS, "it is too long");
      LayoutReader reader = new LayoutReader(text);
      String version = reader.next();
      check(version.matches("v[1-9][0-9]{0,8}"), "it has no version");
      if (Integer.parseInt(version.substring(1)) > LayoutCodec.VERSION) {
        throw CadastreException.failure(
            "The stored %s has format %s, which is newer than this Cadastre reads. Upgrade Cadastre."
                .formatted(what, version));
      }
      T result = body.apply(reader);
      check(!reader.words.hasMoreTokens(), "text follows its end");
      return result;
    } catch (IllegalArgumentException e) {
      String reason = e instanceof NumberFormatException ? "a number is wrong" : e.getMessage();
      throw CadastreException.failure("The stored " + what + " is damaged: " + reason + ".");
    }
  }

  Layout layout(String text) {
    int last = Math.max(0, text.lastIndexOf(' '));
    check(
        text.endsWith(" " + LayoutCodec.checksum(text.substring(0, last))), "its checksum differs");
    String id = String.valueOf(parse(next()));
    Layout.Strategy strategy = Layout.Strategy.valueOf(next());
    List<Key> keys = list(this::key);
    List<Query> queries = list(this::query);
    Node tree = node(0);
    next();
    return new Layout(id, strategy, keys, queries, tree);
  }

  private Query query() {
    double weight = Double.parseDouble(next());
    check(weight >= 0 && Double.isFinite(weight), "a weight is out of range");
    return new Query(filter(0), weight);
  }

  Filter filter(int depth) {
    check(depth < MOST_DEPTH, "it is nested too deeply");
    String kind = next();
    if (kind.equals("and") || kind.equals("or")) {
      List<Filter> parts = list(() -> filter(depth + 1));
      return kind.equals("and") ? new Filter.And(parts) : new Filter.Or(parts);
    }
    int column = Integer.parseInt(next());
    return switch (kind) {
      case "null" -> new Filter.IsNull(column);
      case "notnull" -> new Filter.NotNull(column);
      case "in" -> new Filter.In(column, list(() -> literal(column)));
      default -> new Filter.Compare(column, operator(kind), literal(column));
    };
  }

  private static Filter.Operator operator(String symbol) {
    return Arrays.stream(Filter.Operator.values())
        .filter(operator -> operator.symbol().equals(symbol))
        .findAny()
        .orElseThrow(() -> new IllegalArgumentException("an operator is unknown"));
  }

  private Node node(int depth) {
    check(depth < MOST_DEPTH, "it is nested too deeply");
    List<@Nullable Object> values = new ArrayList<>();
    List<Key> keys =
        list(
            () -> {
              Key key = key();
              values.add(value(key.column()));
              return key;
            });
    return keys.isEmpty()
        ? Node.leaf()
        : new Node.Split(
            new Cut(keys, Collections.unmodifiableList(values)), node(depth + 1), node(depth + 1));
  }

  private Key key() {
    String word = next();
    check(word.matches("[ad][fl][0-9]+"), "a key is wrong");
    return new Key(
        Integer.parseInt(word.substring(2)), word.charAt(0) == 'd', word.charAt(1) == 'f');
  }

  private Object literal(int column) {
    Object value = value(column);
    if (value == null) {
      throw new IllegalArgumentException("a filter compares with null");
    }
    return value;
  }

  private @Nullable Object value(int column) {
    Object value = parse(next());
    check(
        value == null || types.computeIfAbsent(column, id -> value.getClass()).isInstance(value),
        "a column has values of two types");
    return value;
  }

  private static @Nullable Object parse(String word) {
    String body = word.substring(1);
    return switch (word.charAt(0)) {
      case 'n' -> null;
      case 's' -> URLDecoder.decode(body, UTF_8);
      case 'x' -> Bytes.of(HexFormat.of().parseHex(body));
      case 'i' -> Long.valueOf(body);
      case 'f' -> Double.valueOf(body);
      case 'd' -> decimal(body);
      case 'u' -> UUID.fromString(body);
      case 'b' -> Boolean.valueOf(body);
      default -> throw new IllegalArgumentException("a value has no known type");
    };
  }

  private static BigDecimal decimal(String digits) {
    check(digits.length() <= MOST_DECIMAL_DIGITS, "a decimal is too long");
    BigDecimal value = new BigDecimal(digits);
    check(Math.abs((long) value.scale()) <= MOST_DECIMAL_DIGITS, "a decimal is too long");
    return value;
  }

  private <T> List<T> list(Supplier<T> element) {
    int count = Integer.parseInt(next());
    check(count >= 0, "a count is negative");
    List<T> list = new ArrayList<>();
    while (list.size() < count) {
      list.add(element.get());
    }
    return List.copyOf(list);
  }

  private String next() {
    check(words.hasMoreTokens(), "it ends early");
    return words.nextToken();
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
