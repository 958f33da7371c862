package dev.cadastre.internal.table.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.LayoutCodec;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/** A table's layout and target size, as kept in its properties and its format's sort order. */
public record StoredLayout(Layout layout, Target target) {
  public static final String LAYOUT = "cadastre.layout";

  public static final String AUTO = "cadastre.cluster-by-auto";
  public static final String TARGET_ROWS = "cadastre.target-file-rows";

  /**
   * {@code declared} is the format's own sort order, or {@link Layout#PACKED}; null if the format
   * has none.
   */
  public static StoredLayout read(
      Map<String, String> properties,
      Schema schema,
      PartitionSpec spec,
      @Nullable Layout declared,
      long today) {
    String text = properties.get(LAYOUT);
    Layout layout = text == null ? Layout.PACKED : LayoutCodec.read(text);
    List<Key> sorted = layout.strategy() == Layout.Strategy.SORT ? layout.keys() : List.of();
    // Another engine may have set or removed the sort order, which then is the newer wish.
    if (declared != null && !sorted.equals(declared.keys())) {
      layout = declared;
    }
    layout = RelativeDates.advance(withoutDropped(layout, schema), properties, schema, today);
    return new StoredLayout(
        spec.isPartitioned() ? layout.withTree(Node.leaf()) : layout, target(properties));
  }

  public static Target target(Map<String, String> properties) {
    Props props = new Props(properties);
    return new Target(
        props.bytes(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, Target.DEFAULT_BYTES),
        Math.max(0, props.number(TARGET_ROWS, 0)));
  }

  public StoredLayout with(Layout other) {
    return new StoredLayout(other, target);
  }

  /** What the names of files that follow this layout carry. */
  public String stamp() {
    String identity =
        layout.id() + " " + (target.rows() > 0 ? target.rows() + "r" : target.bytes());
    return UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** The file's placement, if this layout made it. */
  public Optional<Placement> placed(TableFile file) {
    String stamp = stamp();
    return file.placement().filter(placement -> placement.stamp().equals(stamp));
  }

  /** What stores it in a table that has these properties now. */
  public Edit.SetProperties asProperties(Map<String, String> current, long today) {
    Map<String, String> set = new HashMap<>(Map.of(LAYOUT, LayoutCodec.write(layout)));
    if (target.rows() > 0) {
      set.put(TARGET_ROWS, Long.toString(target.rows()));
    } else {
      set.put(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, Long.toString(target.bytes()));
    }
    RelativeDates.renewed(layout, current, today)
        .ifPresent(value -> set.put(RelativeDates.PROPERTY, value));
    return new Edit.SetProperties(
        set,
        Stream.of(TARGET_ROWS, RelativeDates.PROPERTY)
            .filter(key -> !set.containsKey(key))
            .toList());
  }

  private static Layout withoutDropped(Layout layout, Schema schema) {
    Predicate<Integer> exists = id -> Fields.isKey(schema, id);
    if (layout.columns().stream().allMatch(exists)) {
      return layout;
    }
    List<Key> keys = layout.keys().stream().filter(key -> exists.test(key.column())).toList();
    List<Query> queries =
        layout.queries().stream()
            .map(
                query ->
                    new Query(
                        query
                            .filter()
                            .map(term -> exists.test(term.column()) ? term : Filter.all()),
                        query.weight()))
            .toList();
    return keys.isEmpty()
        ? Layout.PACKED
        : new Layout(layout.id() + "x", layout.strategy(), keys, queries, Node.leaf());
  }
}
