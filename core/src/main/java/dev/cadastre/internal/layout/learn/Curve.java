package dev.cadastre.internal.layout.learn;

/**
 * A space-filling curve, followed one halving at a time: each state says which axis is halved next,
 * and which half the curve visits first.
 *
 * @param entry for each axis, whether the curve enters this cube at its high end
 * @param rotation how far the axes are rotated in this cube
 * @param done how many of this cube's axes are already halved
 * @param index the halves taken in this cube so far, as bits
 */
record Curve(int axes, boolean hilbert, long entry, int rotation, int done, long index) {
  static Curve zOrder(int axes) {
    return new Curve(axes, false, 0, 0, 0, 0);
  }

  static Curve hilbert(int axes) {
    return new Curve(axes, true, 0, 0, 0, 0);
  }

  int axis() {
    return axes - 1 - bit(axes - 1 - done);
  }

  boolean highHalfFirst() {
    return hilbert && ((index ^ entry >> bit(axes - 1 - done)) & 1) == 1;
  }

  /** The state inside the half that is visited first, or second. */
  Curve into(boolean first) {
    long taken = index << 1 | (first ? 0 : 1);
    if (done + 1 < axes) {
      return new Curve(axes, hilbert, entry, rotation, done + 1, taken);
    } else if (!hilbert) {
      return zOrder(axes);
    }
    // The sub-cubes follow the Gray code, each turned to begin where the one before it ends.
    long even = taken == 0 ? 0 : (taken - 1) & ~1L;
    long corner = even ^ even >> 1;
    long turned = entry;
    for (int i = 0; i < axes; i++) {
      turned ^= (corner >> i & 1) << bit(i);
    }
    int exit = taken == 0 ? 0 : Long.numberOfTrailingZeros(~((taken - 1) | 1)) % axes;
    return new Curve(axes, true, turned, (rotation + exit + 1) % axes, 0, 0);
  }

  private int bit(int unrotated) {
    return (unrotated + rotation) % axes;
  }
}
