import tensorflow.compat.v1 as tf


def read_labeled_image_list(data_list):
    images, masks = [], []
    with open(data_list) as lines:
        for line in lines:
            image, mask = line.split()
            images.append(image)
            masks.append(mask)
    return images, masks


def read_images_from_disk(input_queue, input_size, random_mirror):
    h, w = input_size
    img = tf.reshape(tf.decode_raw(tf.read_file(input_queue[0]), tf.uint8), [h, w, 1])
    label = tf.reshape(tf.decode_raw(tf.read_file(input_queue[1]), tf.uint8), [h, w, 1])
    img = tf.cast(img, tf.float32) - 20.0
    if random_mirror:
        mirror = tf.random_uniform([]) < 0.5
        img = tf.cond(mirror, lambda: tf.reverse(img, [1]), lambda: img)
        label = tf.cond(mirror, lambda: tf.reverse(label, [1]), lambda: label)
    return img, label


class ImageReader(object):
    """Reads images and their masks from the disk."""

    def __init__(self, data_list, input_size, is_training, coord):
        self.input_size = input_size
        self.coord = coord

        self.image_list, self.label_list = read_labeled_image_list(data_list)
        self.images = tf.convert_to_tensor(self.image_list, dtype=tf.string)
        self.labels = tf.convert_to_tensor(self.label_list, dtype=tf.string)
        self.queue = tf.train.slice_input_producer([self.images, self.labels],
                                                   shuffle=is_training)
        self.image, self.label = read_images_from_disk(self.queue, self.input_size, is_training)

    def dequeue(self, num_elements):
        image_batch, label_batch = tf.train.batch([self.image, self.label],
                                                  num_elements)
        return image_batch, label_batch
