package dev.cadastre.internal.load.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.cadastre.CadastreException;
import java.io.IOException;
import java.io.Reader;
import java.util.Locale;

/** Walks the objects of a JSON file: one after another, or the elements of one array. */
public final class JsonRecords {
  /** Reads one record. The parser is at its first token, and is left at its last. */
  public interface Visitor {
    void visit(JsonParser parser) throws IOException;
  }

  private static final int DEEPEST = 64;

  static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(DEEPEST).build())
          .build();

  private JsonRecords() {}

  /** Whether text that starts like this is JSON. */
  public static boolean isJson(PlainText file) throws IOException {
    try (Reader in = file.open()) {
      char[] start = new char[4096];
      String text = new String(start, 0, Math.max(0, in.read(start)));
      return text.matches("(?s)\\s*+(null\\s++)*+(\\[\\s*+)?\\{\\s*+[\"}].*")
          || file.name().toLowerCase(Locale.ROOT).matches(".*\\.(json|jsonl|ndjson)(\\.gz)?");
    }
  }

  /**
   * Visits each object. A bare {@code null}, as in a Kafka tombstone, is no record.
   *
   * @return how many such nulls there were
   */
  public static long forEach(PlainText file, Visitor visitor) throws IOException {
    long nulls = 0;
    try (JsonParser parser = FACTORY.createParser(file.open())) {
      try {
        for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
          boolean outerArray =
              token == JsonToken.END_ARRAY
                  || (token == JsonToken.START_ARRAY
                      && parser.getParsingContext().getParent().inRoot());
          if (token == JsonToken.START_OBJECT) {
            visitor.visit(parser);
          } else if (token == JsonToken.VALUE_NULL) {
            nulls++;
          } else if (!outerArray) {
            throw CadastreException.badInput(
                place(file, parser) + ": each record must be a JSON object.");
          }
        }
      } catch (JsonProcessingException e) {
        String reason =
            e.getOriginalMessage()
                .replaceFirst(
                    "(?s)[,:]? ?\\(?(start marker at|from `|maybe a|not recognized as one).*", "");
        throw CadastreException.badInput(
            file.line(parser.currentLocation().getLineNr())
                + " is not valid JSON: "
                + reason
                + ".");
      }
    }
    return nulls;
  }

  /** Names the file and the line of the parser's token. */
  public static String place(PlainText file, JsonParser parser) {
    return file.line(parser.currentTokenLocation().getLineNr());
  }
}
