package dev.cadastre.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.net.URLEncoder;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The stored text of layouts and filters: words parted by single spaces, in prefix order, with a
 * count before each list. The grammar is in docs/formats.md.
 */
public final class LayoutCodec {
  static final int VERSION = 1;

  private LayoutCodec() {}

  public static String write(Layout layout) {
    StringJoiner out = new StringJoiner(" ");
    out.add("v" + VERSION).add(word(layout.id())).add(layout.strategy().name());
    out.add(Integer.toString(layout.keys().size()));
    layout.keys().forEach(key -> out.add(word(key)));
    out.add(Integer.toString(layout.queries().size()));
    for (Query query : layout.queries()) {
      out.add(BigDecimal.valueOf(query.weight()).stripTrailingZeros().toString());
      write(query.filter(), out);
    }
    write(layout.tree(), out);
    String text = out.toString();
    return text + " " + checksum(text);
  }

  /** Reads a layout, and refuses one that is damaged or of a newer version. */
  public static Layout read(String text) {
    return LayoutReader.read(text, "layout", reader -> reader.layout(text));
  }

  /** A filter on one line. */
  public static String writeFilter(Filter filter) {
    StringJoiner out = new StringJoiner(" ").add("v" + VERSION);
    write(filter, out);
    return out.toString();
  }

  public static Filter readFilter(String text) {
    return LayoutReader.read(text, "filter", reader -> reader.filter(0));
  }

  public static String checksum(String text) {
    CRC32 crc = new CRC32();
    crc.update(text.getBytes(UTF_8));
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }

  private static void write(Node node, StringJoiner out) {
    if (node instanceof Node.Split split) {
      Cut cut = split.cut();
      out.add(Integer.toString(cut.keys().size()));
      for (int k = 0; k < cut.keys().size(); k++) {
        out.add(word(cut.keys().get(k))).add(word(cut.values().get(k)));
      }
      write(split.left(), out);
      write(split.right(), out);
    } else {
      out.add("0");
    }
  }

  private static void write(Filter filter, StringJoiner out) {
    if (filter instanceof Filter.Compare compare) {
      out.add(compare.operator().symbol()).add("" + compare.column()).add(word(compare.value()));
    } else if (filter instanceof Filter.In in) {
      out.add("in").add("" + in.column()).add("" + in.values().size());
      in.values().forEach(value -> out.add(word(value)));
    } else if (filter instanceof Filter.Term term) {
      out.add(term instanceof Filter.IsNull ? "null" : "notnull").add("" + term.column());
    } else {
      List<Filter> parts =
          filter instanceof Filter.And and ? and.parts() : ((Filter.Or) filter).parts();
      out.add(filter instanceof Filter.And ? "and" : "or").add("" + parts.size());
      parts.forEach(part -> write(part, out));
    }
  }

  private static String word(Key key) {
    return (key.descending() ? "d" : "a") + (key.nullsFirst() ? "f" : "l") + key.column();
  }

  private static String word(@Nullable Object value) {
    if (value == null) {
      return "n";
    } else if (value instanceof String text) {
      return "s" + URLEncoder.encode(text, UTF_8);
    } else if (value instanceof Bytes bytes) {
      return "x" + bytes.hex();
    } else if (value instanceof Long) {
      return "i" + value;
    } else if (value instanceof Double) {
      return "f" + value;
    } else if (value instanceof BigDecimal) {
      return "d" + value;
    }
    return (value instanceof UUID ? "u" : "b") + value;
  }
}
