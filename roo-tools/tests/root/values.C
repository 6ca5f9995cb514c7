// Prints the RNTuple Events as ROOT reads it: a JSON object with the list of each field's values.

template <class T>
bool Number(const ROOT::RFieldBase::RValue& value, const char* type) {
  if (value.GetField().GetTypeName() != type) return false;
  const T number = value.GetRef<T>();
  if (std::isnan(number)) std::cout << "NaN";
  else if (std::isinf(number)) std::cout << (number < 0 ? "-Infinity" : "Infinity");
  else std::cout << std::setprecision(17) << +number;
  return true;
}

void Print(const ROOT::RFieldBase::RValue& value, const ROOT::RNTupleDescriptor& descriptor) {
  const auto& field = value.GetField();
  const auto& type = field.GetTypeName();
  if (Number<float>(value, "float") || Number<double>(value, "double") ||
      Number<std::int8_t>(value, "std::int8_t") || Number<std::uint8_t>(value, "std::uint8_t") ||
      Number<std::int16_t>(value, "std::int16_t") || Number<std::uint16_t>(value, "std::uint16_t") ||
      Number<std::int32_t>(value, "std::int32_t") || Number<std::uint32_t>(value, "std::uint32_t") ||
      Number<std::int64_t>(value, "std::int64_t") || Number<std::uint64_t>(value, "std::uint64_t"))
    return;
  if (type == "bool") return void(std::cout << (value.GetRef<bool>() ? "true" : "false"));
  if (type == "std::string") return void(std::cout << std::quoted(value.GetRef<std::string>()));

  const auto parts = field.SplitValue(value);
  const auto& alias = descriptor.GetFieldDescriptor(field.GetOnDiskId()).GetTypeAlias();
  if (type.starts_with("std::optional") || alias.starts_with("std::optional"))
    return parts.empty() ? void(std::cout << "null") : Print(parts[0], descriptor);
  const bool is_record = field.GetStructure() == ROOT::ENTupleStructure::kRecord;
  std::cout << (is_record ? '{' : '[');
  for (const auto& part : parts) {
    if (&part != &parts[0]) std::cout << ',';
    if (is_record) std::cout << std::quoted(part.GetField().GetFieldName()) << ':';
    Print(part, descriptor);
  }
  std::cout << (is_record ? '}' : ']');
}

void values(const char* path) {
  auto reader = ROOT::RNTupleReader::Open("Events", path);
  const auto& descriptor = reader->GetDescriptor();
  char opening = '{';
  for (const auto& field : descriptor.GetTopLevelFields()) {
    std::cout << std::exchange(opening, ',') << std::quoted(field.GetFieldName()) << ":[";
    auto view = reader->GetView<void>(field.GetFieldName());
    for (auto entry : reader->GetEntryRange()) {
      if (entry > 0) std::cout << ',';
      view(entry);
      Print(view.GetValue(), descriptor);
    }
    std::cout << "]\n";
  }
  std::cout << "}\n";
}
