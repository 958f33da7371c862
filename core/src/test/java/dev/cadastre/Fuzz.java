package dev.cadastre;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Damages text at random, a word or a character at a time. */
public final class Fuzz {
  private static final List<String> JUNK =
      List.of(
          "(",
          ")",
          ",",
          "'",
          "\"",
          "`",
          ".",
          "-1",
          "99999999999999999999",
          "/*",
          "\0",
          "é",
          "",
          "<",
          "[",
          "$",
          "{",
          "%",
          "AND",
          "AS");

  private Fuzz() {}

  public static String mangle(String text, Random random) {
    List<String> words = new ArrayList<>(List.of(text.split("(?<=[ (,)])")));
    for (int edits = 1 + random.nextInt(3); edits > 0 && !words.isEmpty(); edits--) {
      int place = random.nextInt(words.size());
      switch (random.nextInt(5)) {
        case 0 -> words.remove(place);
        case 1 -> words.add(place, words.get(random.nextInt(words.size())));
        case 2 -> words.subList(place, words.size()).clear();
        case 3 ->
            words.set(
                place, words.get(place).substring(random.nextInt(words.get(place).length() + 1)));
        default -> words.set(place, JUNK.get(random.nextInt(JUNK.size())) + " ");
      }
    }
    return String.join("", words);
  }
}
