/** Samples, the cost model, and the cutters that learn a layout from them. */
@NullMarked
package dev.cadastre.internal.layout.learn;

import org.jspecify.annotations.NullMarked;
