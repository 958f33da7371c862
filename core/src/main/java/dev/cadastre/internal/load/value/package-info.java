/** Typed values from text, exactly or not at all. */
@NullMarked
package dev.cadastre.internal.load.value;

import org.jspecify.annotations.NullMarked;
