import DocCore

/// What a statement does with the values of a column, whose source may know a reason against that.
package enum ValueUse {
    case arithmetic, order, truth
    /// `type` is asked of them.
    case typeTest
    case comparison(with: [Value])
    /// One of them has made a calculation fail, and the cause is wanted.
    case failedArithmetic
}
