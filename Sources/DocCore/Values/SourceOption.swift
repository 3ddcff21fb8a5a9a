/// A `param` or a `header` of `load` or `from`, with its value worked out.
package struct SourceOption: Hashable {
    package let name: String
    package let value: String

    package init(name: String, value: String) {
        self.name = name
        self.value = value
    }
}
