package dev.cadastre.internal.load.text;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.cadastre.CadastreException;
import dev.cadastre.internal.load.value.Origin;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.io.StringWriter;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** What a JSON file holds at one path, and how to copy it as the raw value of a {@link Shape}. */
final class JsonNodeShape {
  // Past this, the keys of an object are data rather than the names of fields.
  private static final int MOST_KEYS = 10_000;
  private static final int MOST_NESTED_KEYS = 500;

  private final PlainText file;
  private final String path;
  private final @Nullable NestedField field;
  private final Map<String, JsonNodeShape> members = new LinkedHashMap<>();
  private final Map<String, JsonNodeShape> byKey = new HashMap<>();
  private final int index;
  private @Nullable JsonNodeShape element;
  private boolean strings;
  private boolean bare;
  private boolean objects;
  private boolean crowded;
  private long seen;
  private @Nullable JsonNodeShape absent;

  /** {@code field} is the table's field at this path, if it has one. */
  JsonNodeShape(PlainText file, String path, @Nullable NestedField field, int index) {
    this.file = file;
    this.path = path;
    this.field = field;
    this.index = index;
  }

  /** Takes in the value at the parser. */
  void observe(JsonParser parser) throws IOException {
    JsonToken token = parser.currentToken();
    seen++;
    if (token == JsonToken.VALUE_NULL) {
      return;
    }
    checkKind(parser);
    if (token.isScalarValue()) {
      strings |= token == JsonToken.VALUE_STRING;
      bare |= token != JsonToken.VALUE_STRING;
    } else if (crowded || (field != null && field.type().isPrimitiveType())) {
      strings = true;
      parser.skipChildren();
    } else if (token == JsonToken.START_ARRAY) {
      JsonNodeShape items = element();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.observe(parser);
      }
    } else {
      objects = true;
      observeMembers(parser);
    }
  }

  /** If some objects lacked members, gives each copy a member with the names that it lacks. */
  void listAbsentIn(NestedField list) {
    if (members.values().stream().anyMatch(member -> member.seen < seen)) {
      absent = new JsonNodeShape(file, list.name(), list, members.size());
      members.put(list.name(), absent);
    }
  }

  private void observeMembers(JsonParser parser) throws IOException {
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      parser.nextToken();
      crowded |= field == null && members.size() > MOST_NESTED_KEYS;
      if (members.size() > MOST_KEYS) {
        throw refusal(parser, "has more than " + Units.count(MOST_KEYS, "key") + ".");
      } else if (crowded) {
        parser.skipChildren();
      } else {
        (isMap() ? element() : member(key, parser)).observe(parser);
      }
    }
  }

  private void checkKind(JsonParser parser) {
    if (field == null || field.type().typeId() == Type.TypeID.STRING) {
      return;
    }
    JsonToken token = parser.currentToken();
    boolean fits =
        field.type().isListType()
            ? token == JsonToken.START_ARRAY
            : field.type().isNestedType() ? token == JsonToken.START_OBJECT : token.isScalarValue();
    if (!fits) {
      String found =
          token.isScalarValue()
              ? "a single value"
              : token == JsonToken.START_ARRAY ? "an array" : "an object";
      throw refusal(parser, "holds " + found + ", which does not fit type " + field.type() + ".");
    }
  }

  private JsonNodeShape member(String key, JsonParser parser) {
    JsonNodeShape known = byKey.get(key);
    if (known != null) {
      return known;
    }
    NestedField match =
        field == null ? null : ColumnNames.find(field.type().asStructType().fields(), key);
    // A key such as _id is not the column id.
    match = match != null && key.startsWith("_") && !match.name().startsWith("_") ? null : match;
    if (field != null && match == null && !path.isEmpty()) {
      throw refusal(
          parser, "has the key '" + key + "', which the column lacks. Add it with ALTER TABLE.");
    }
    String name =
        match != null ? match.name() : key.isEmpty() ? "column" + (members.size() + 1) : key;
    JsonNodeShape member = members.get(name.toLowerCase(Locale.ROOT));
    if (member == null) {
      member =
          new JsonNodeShape(file, path.isEmpty() ? name : path + "." + name, match, members.size());
      members.put(name.toLowerCase(Locale.ROOT), member);
    }
    byKey.put(key, member);
    return member;
  }

  private JsonNodeShape element() {
    if (element == null) {
      List<NestedField> inner = field == null ? List.of() : field.type().asNestedType().fields();
      element =
          new JsonNodeShape(
              file, path + "[]", inner.isEmpty() ? null : inner.get(inner.size() - 1), 0);
    }
    return element;
  }

  private boolean isMap() {
    return field != null && field.type().isMapType();
  }

  /** Whether values are kept whole as text: scalars, and a mix of kinds, which stays JSON. */
  private boolean isLeaf() {
    if (field != null) {
      return field.type().isPrimitiveType() || (field.type().isStructType() && !objects);
    }
    return strings
        || bare
        || crowded
        || (objects ? element != null || members.isEmpty() : element == null);
  }

  Shape shape() {
    if (isLeaf()) {
      boolean quoted = strings || objects || element != null;
      return Shape.Leaf.of(path, field, quoted ? Origin.QUOTED : Origin.NUMERIC);
    } else if (field != null && isMap()) {
      Shape key =
          Shape.Leaf.of(path + " key", field.type().asMapType().fields().get(0), Origin.QUOTED);
      return new Shape.Items(
          new Shape.Struct(List.of("key", "value"), List.of(key, element().shape())), true);
    } else if (!objects) {
      return new Shape.Items(element().shape(), false);
    }
    if (field != null && !path.isEmpty()) {
      for (NestedField inner : field.type().asStructType().fields()) {
        members.putIfAbsent(
            inner.name().toLowerCase(Locale.ROOT),
            new JsonNodeShape(file, path + "." + inner.name(), inner, members.size()));
      }
    }
    return new Shape.Struct(
        members.values().stream()
            .map(member -> member.path.substring(path.isEmpty() ? 0 : path.length() + 1))
            .toList(),
        members.values().stream().map(JsonNodeShape::shape).toList());
  }

  /** Writes the value at the parser with strings for leaves, so that no digit is lost. */
  void copy(JsonParser parser, JsonGenerator out) throws IOException {
    if (parser.currentToken() == JsonToken.VALUE_NULL) {
      out.writeNull();
    } else if (isLeaf()) {
      out.writeString(parser.currentToken().isScalarValue() ? parser.getText() : asText(parser));
    } else if (objects && !isMap()) {
      copyMembers(parser, out);
    } else {
      out.writeStartArray();
      while (!parser.nextToken().isStructEnd()) {
        copyItem(parser, out);
      }
      out.writeEndArray();
    }
  }

  private void copyMembers(JsonParser parser, JsonGenerator out) throws IOException {
    BitSet written = new BitSet();
    out.writeStartObject();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      JsonNodeShape member = member(key, parser);
      if (written.get(member.index)) {
        throw member.refusal(parser, "is given twice, the second time as '" + key + "'.");
      }
      written.set(member.index);
      out.writeFieldName("c" + member.index);
      parser.nextToken();
      member.copy(parser, out);
    }
    if (absent != null) {
      out.writeArrayFieldStart("c" + absent.index);
      for (JsonNodeShape member : members.values()) {
        if (!written.get(member.index) && member.index != absent.index) {
          out.writeString(member.path);
        }
      }
      out.writeEndArray();
    }
    out.writeEndObject();
  }

  private void copyItem(JsonParser parser, JsonGenerator out) throws IOException {
    if (isMap()) {
      out.writeStartObject();
      out.writeStringField("c0", parser.currentName());
      out.writeFieldName("c1");
      parser.nextToken();
      element().copy(parser, out);
      out.writeEndObject();
    } else {
      element().copy(parser, out);
    }
  }

  private static String asText(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = JsonRecords.FACTORY.createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = depth == 0 ? parser.currentToken() : parser.nextToken();
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (token.isNumeric()) {
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
      } while (depth > 0);
    }
    return text.toString();
  }

  private CadastreException refusal(JsonParser parser, String problem) {
    return CadastreException.badInput(
        JsonRecords.place(file, parser)
            + (path.isEmpty() ? " " : ", column '" + path + "' ")
            + problem);
  }
}
