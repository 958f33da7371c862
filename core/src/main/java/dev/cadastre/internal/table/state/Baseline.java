package dev.cadastre.internal.table.state;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Units;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * When a layout was learned, in milliseconds since 1970, and the share by file that it was to read.
 */
public record Baseline(long time, double share) {
  public static final String PROPERTY = "cadastre.layout.baseline";

  public static Optional<Baseline> of(LakeTable table, Layout layout) {
    Matcher stored =
        Pattern.compile("v1 (\\S+) (\\d{1,18}) (\\d\\.\\d+)")
            .matcher(table.properties().getOrDefault(PROPERTY, ""));
    return stored.matches() && stored.group(1).equals(layout.id())
        ? Optional.of(
            new Baseline(Long.parseLong(stored.group(2)), Double.parseDouble(stored.group(3))))
        : Optional.empty();
  }

  public String write(Layout layout) {
    return "v1 " + layout.id() + " " + time + " " + Units.decimal(share, 6);
  }
}
