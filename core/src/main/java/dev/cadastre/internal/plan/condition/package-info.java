/** Turns expressions into the ranges of a column that can meet them. */
@NullMarked
package dev.cadastre.internal.plan.condition;

import org.jspecify.annotations.NullMarked;
