/** Pruning, samples and shares read. */
@NullMarked
package dev.cadastre.internal.scan;

import org.jspecify.annotations.NullMarked;
