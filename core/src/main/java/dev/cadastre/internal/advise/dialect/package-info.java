/** The designs that other systems can make by themselves, and their statements for them. */
@NullMarked
package dev.cadastre.internal.advise.dialect;

import org.jspecify.annotations.NullMarked;
