/** Weighs whole designs for a table against its queries, and draws them. */
@NullMarked
package dev.cadastre.internal.advise;

import org.jspecify.annotations.NullMarked;
