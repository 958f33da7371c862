package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.badInput;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;

/**
 * A column of a Parquet file, without the groups that only wrap a list's or a map's entries.
 *
 * @param firstChunk the place of its first leaf among a row group's chunks
 */
public record FileColumn(SchemaElement element, List<FileColumn> children, int firstChunk) {
  private static final int DEEPEST = 200;

  static FileColumn root(List<SchemaElement> schema) {
    return parse(schema.iterator(), new AtomicInteger(), 0);
  }

  private static FileColumn parse(
      Iterator<SchemaElement> elements, AtomicInteger chunks, int depth) {
    if (depth > DEEPEST) {
      throw badInput("A Parquet file's columns nest deeper than the limit of " + DEEPEST + ".");
    }
    SchemaElement element = elements.next();
    int firstChunk = element.isSetType() ? chunks.getAndIncrement() : chunks.get();
    List<FileColumn> children = new ArrayList<>();
    for (int i = 0; i < element.getNum_children(); i++) {
      children.add(parse(elements, chunks, depth + 1));
    }
    boolean wraps =
        depth > 0
            && children.size() == 1
            && element.isSetConverted_type()
            && children.get(0).isWrapper(element);
    return new FileColumn(element, wraps ? children.get(0).children() : children, firstChunk);
  }

  /**
   * Old writers made the repeated group the element itself; the format's rules tell the two apart.
   */
  private boolean isWrapper(SchemaElement parent) {
    if (parent.getConverted_type() != ConvertedType.LIST) {
      return true;
    }
    return children.size() == 1 && !name().equals("array") && !name().endsWith("_tuple");
  }

  public String name() {
    return element.getName();
  }

  public boolean hasIds() {
    return children.stream().anyMatch(child -> child.element.isSetField_id());
  }

  /** The member that holds a field: by id if the file has ids, otherwise by a mapped name. */
  Optional<FileColumn> member(int id, NameMapping names) {
    if (hasIds()) {
      return children.stream()
          .filter(child -> child.element.isSetField_id() && child.element.getField_id() == id)
          .findFirst();
    }
    MappedField mapped = names.find(id);
    Set<String> known = mapped == null ? Set.of() : mapped.names();
    return children.stream()
        .filter(child -> known.contains(child.name()))
        .findFirst()
        .or(
            () ->
                children.stream()
                    .filter(child -> known.stream().anyMatch(child.name()::equalsIgnoreCase))
                    .findFirst());
  }

  /** Whether it is a timestamp that DuckDB reads without a zone. */
  boolean isLocalTimestamp() {
    return (element.isSetLogicalType() && element.getLogicalType().isSetTIMESTAMP())
        ? !element.getLogicalType().getTIMESTAMP().isIsAdjustedToUTC()
        : element.getType() == org.apache.parquet.format.Type.INT96 || unitsPerSecond() > 0;
  }

  /** For a time or a timestamp, how many of its units make a second; otherwise 0. */
  long unitsPerSecond() {
    if (element.isSetLogicalType()
        && (element.getLogicalType().isSetTIMESTAMP() || element.getLogicalType().isSetTIME())) {
      LogicalType logical = element.getLogicalType();
      var unit =
          logical.isSetTIME() ? logical.getTIME().getUnit() : logical.getTIMESTAMP().getUnit();
      return unit.isSetMILLIS() ? 1_000 : unit.isSetMICROS() ? 1_000_000 : 1_000_000_000;
    }
    String converted = String.valueOf(element.getConverted_type());
    return converted.endsWith("_MILLIS") ? 1_000 : converted.endsWith("_MICROS") ? 1_000_000 : 0;
  }
}
