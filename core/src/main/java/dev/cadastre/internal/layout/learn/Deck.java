package dev.cadastre.internal.layout.learn;

import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Random fractions, dealt so that they cover the range from 0 to 1 more evenly than luck would. */
final class Deck {
  private static final int CARDS = 64;

  private final int[] cards = IntStream.range(0, CARDS).toArray();
  private int dealt;

  double deal(SplittableRandom random) {
    int drawn = random.nextInt(dealt, CARDS);
    int card = cards[drawn];
    cards[drawn] = cards[dealt];
    cards[dealt] = card;
    dealt = (dealt + 1) % CARDS;
    return (card + random.nextDouble()) / CARDS;
  }
}
